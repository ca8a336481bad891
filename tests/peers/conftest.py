"""These tests need large outside programs, so only scripts/test-peers runs them."""

from program.conftest import *  # noqa: F401, F403
