"""Property tests are seeded and quick. `pytest --hypothesis-profile wide` draws many more cases."""

from hypothesis import HealthCheck, Phase, settings

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=2, suppress_health_check=[HealthCheck.too_slow]
)
settings.register_profile("wide", settings.get_profile("quick"), max_examples=25, phases=[Phase.generate])
settings.load_profile("quick")
