"""A headless Firefox from conda-forge, which can open local files and reach no host."""

import os
import socket
import sys
from contextlib import contextmanager

from selenium import webdriver
from selenium.webdriver.firefox.service import Service

from podberth.sandbox.binaries import conda_packages

_VERSION = "157"
# Firefox links against a desktop's libraries even when it is headless, and its Linux package asks for none of them.
_DESKTOP = ["gtk3", "alsa-lib", "dbus", "xorg-libx11", "font-ttf-dejavu-sans-mono", "font-ttf-inconsolata"]


@contextmanager
def firefox(log):
    """Yields the WebDriver. `log` is the file for geckodriver's and the browser's output."""
    on_linux = sys.platform == "linux"
    specs = [f"firefox {_VERSION}.*", "geckodriver 0.37.*", *(_DESKTOP if on_linux else ())]
    prefix = conda_packages(f"Firefox {_VERSION}", specs, "The tests of the HTML pages need it")
    environment = os.environ | {
        "LD_LIBRARY_PATH": str(prefix / "lib"),
        "FONTCONFIG_FILE": str(prefix / "etc/fonts/fonts.conf"),
        "HOME": str(log.parent),
        "MOZ_CRASHREPORTER_DISABLE": "1",
    }
    options = webdriver.FirefoxOptions()
    options.binary_location = str(prefix / "bin/FirefoxApp" / ("firefox" if on_linux else "Contents/MacOS/firefox"))
    options.add_argument("-headless")
    options.enable_bidi = True  # Only this protocol can make the viewport as narrow as a phone's.
    options.set_preference("layout.css.prefers-color-scheme.content-override", 1)  # Light, on any desktop.
    # A port that is bound and not listening refuses every connection, which makes it a proxy to nowhere.
    with socket.socket() as dead_end:
        dead_end.bind(("127.0.0.1", 0))
        for name, value in _offline_preferences(dead_end.getsockname()[1]).items():
            options.set_preference(name, value)
        service = Service(str(prefix / "bin/geckodriver"), env=environment, log_output=str(log))
        with webdriver.Firefox(options, service) as driver:
            yield driver


def _offline_preferences(proxy_port):
    return {
        "network.dns.disabled": True,
        "network.trr.mode": 5,  # No DNS over HTTPS either.
        "network.proxy.type": 1,
        "network.proxy.socks": "127.0.0.1",
        "network.proxy.socks_port": proxy_port,
        "network.proxy.socks5_remote_dns": True,
        "network.proxy.failover_direct": False,
        "network.proxy.allow_bypass": False,
        "network.captive-portal-service.enabled": False,
        "network.connectivity-service.enabled": False,
    }
