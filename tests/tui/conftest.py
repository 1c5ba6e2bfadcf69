from tests.local_review.conftest import shop

__all__ = ["shop"]
