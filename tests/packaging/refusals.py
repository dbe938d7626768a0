"""Trying what the chart's account may not do."""

from tests.harness import ApiError, eventually


def refusal(call, *args, **options):
    try:
        call(*args, **options)
    except ApiError as error:
        return str(error)
    return ""


def assert_confined(cluster, account, target, changes):
    """Each change is one that an administrator could make, so only the admission policy can be what refuses it."""

    def rehearse(client, change):
        media = "application/strategic-merge-patch+json"
        return refusal(client.request, "PATCH", client.path(target), change, {"dryRun": "All"}, media)

    eventually(lambda: rehearse(account, changes[0]), message="the admission policy is active")
    for change in changes:
        assert rehearse(cluster, change) == "", change
        assert "denied request: podberth may" in rehearse(account, change), change
