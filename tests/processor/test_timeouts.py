from types import SimpleNamespace

from botocore.retries.standard import ExponentialBackoff

from processor.timeouts import CLIENT_CONFIG, LONGEST_CALL_SECONDS


def test_the_leases_grace_outlasts_the_slowest_call_that_botocore_can_make():
    throttled = SimpleNamespace(is_throttling_error_from_context=lambda _: True)
    backoff = ExponentialBackoff(random=lambda: 1, throttling_detector=throttled)
    reply, attempts = (
        SimpleNamespace(headers={"x-amz-retry-after": "999999"}),
        CLIENT_CONFIG.retries["total_max_attempts"],
    )
    pauses = [backoff.delay_amount(SimpleNamespace(attempt_number=n, http_response=reply)) for n in range(1, attempts)]
    assert attempts * (CLIENT_CONFIG.connect_timeout + CLIENT_CONFIG.read_timeout) + sum(pauses) < LONGEST_CALL_SECONDS
