import pytest

from tests.support.basics import new_repository, write

CART = "".join(f"step_{number} = {number}\n" for number in range(1, 41))


@pytest.fixture
def shop(tmp_path):
    """A checkout in which the agent has changed line 5 of cart.py, and added a test."""
    folder = new_repository(tmp_path / "shop", {"cart.py": CART, "README.md": "Shop\n"})
    write(folder, {"cart.py": CART.replace("= 5\n", "= 500\n"), "tests/test_cart.py": "check()\n"})
    return folder.resolve()
