# Any glibc image with Python 3.11 or later as python3, its venv module, and coreutils 8.31 or later.
# Give a digest for a repeatable build.
ARG BASE_IMAGE=docker.io/library/python:3.13-slim

FROM ${BASE_IMAGE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ONLY_BINARY=:all:
WORKDIR /source
COPY requirements/ requirements/
# pip and the build back end stay in /opt/tools, which the final image leaves behind.
RUN python3 -m venv /opt/tools \
 && python3 -m venv --without-pip /opt/podberth \
 && /opt/tools/bin/pip install --require-hashes -r requirements/image-build.txt \
 && /opt/tools/bin/pip --python /opt/podberth/bin/python install --require-hashes -r requirements/image.txt
COPY pyproject.toml README.md LICENSE ./
COPY src/ src/
# Without an index, a dependency that is missing from the pins fails the build.
RUN /opt/tools/bin/hatchling build --target wheel \
 && /opt/tools/bin/pip --python /opt/podberth/bin/python install --no-index dist/*.whl

FROM ${BASE_IMAGE}
LABEL org.opencontainers.image.title="podberth" \
      org.opencontainers.image.description="Puts pods where they must run, and keeps them there" \
      org.opencontainers.image.licenses="Apache-2.0"
COPY --from=build /opt/podberth /opt/podberth
# The kubelet passes on only the image's user id. The runtime looks its group up here, and would otherwise take root's.
RUN echo 'podberth:x:65532:65532::/tmp:/usr/sbin/nologin' >> /etc/passwd \
 && echo 'podberth:x:65532:' >> /etc/group
ENV PATH=/opt/podberth/bin:$PATH HOME=/tmp TMPDIR=/dev/shm PYTHONDONTWRITEBYTECODE=1 PYTHONUNBUFFERED=1
# Numeric, so that the kubelet can check runAsNonRoot.
USER 65532:65532
EXPOSE 8080 9443
# Process 1 loses a SIGTERM that comes before it has a handler, unless the signal is blocked until then.
ENTRYPOINT ["env", "--block-signal=TERM", "podberth"]
CMD ["--help"]
