import pytest

from address_review_comments.github.batching import BatchingGitHub
from address_review_comments.github.chains import stack_of
from address_review_comments.github.client import GitHub
from address_review_comments.github.hosts import find_token
from address_review_comments.model.review import Repository
from address_review_comments_mock.github.state import timestamp

SHOP = Repository(host="github.com", owner="acme", name="shop")


@pytest.fixture
def shop(github):
    return github.add_repository("acme/shop")


def add(shop, number, base, head, **fields):
    return shop.add_pull_request(number, base_ref_name=base, head_ref_name=head, **fields)


async def stack_around(number, kind=GitHub):
    async with kind("github.com", find_token("github.com")) as client:
        return await stack_of(client, SHOP, number)


async def numbers_around(number):
    return [entry.number for entry in (await stack_around(number)).entries]


async def test_githubs_own_stack_wins_over_the_branches(shop):
    shop.add_stack(add(shop, 1, "main", "a", state="MERGED"), add(shop, 2, "main", "b"))
    stack = await stack_around(2)
    assert stack.number == 1
    assert [(entry.number, entry.status) for entry in stack.entries] == [(1, "merged"), (2, "open")]


@pytest.mark.parametrize("crowd", [0, 120])
async def test_a_chain_of_branches_is_followed_down_and_up_every_branch(github, shop, crowd):
    github.has_stacks = False
    long_ago = {"updated_at": timestamp(0)}
    for number, base, head in [(5, "main", "a"), (4, "a", "b"), (3, "b", "c"), (6, "a", "d")]:
        add(shop, number, base, head, **long_ago)
    add(shop, 7, "b", "e", state="CLOSED")
    for number in range(100, 100 + crowd):
        add(shop, number, "main", f"other-{number}")

    assert await numbers_around(5) == [5, 4, 3, 6]
    stack = await stack_around(3)
    assert (stack.number, stack.trunk, stack.size) == (None, "main", 3)
    assert [(one.position, one.number, one.is_current) for one in stack.entries] == [
        *((1, 5, False), (2, 4, False), (3, 3, True))
    ]


async def test_a_busy_repository_costs_one_more_request_to_confirm_a_chain(github, shop):
    for number in range(100, 220):
        add(shop, number, "main", f"other-{number}", updated_at=timestamp(0))
    for number in range(1, 10):
        add(shop, number, f"part-{number - 1}", f"part-{number}")
    assert (await stack_around(1, BatchingGitHub)).size == 9
    assert len(github.requests_about("Neighbours")) == 1


async def test_a_forks_branch_of_the_same_name_carries_nothing(github, shop):
    fork = github.add_repository("ana/shop")
    add(shop, 1, "main", "a", head_repository=fork)
    add(shop, 2, "main", "a")
    add(shop, 3, "a", "b", head_repository=fork)
    assert await numbers_around(1) == [1]
    assert await numbers_around(3) == [2, 3]


async def test_a_release_from_the_trunk_and_a_loop_end_the_chain(shop):
    for number, base, head in [
        (1, "stable", "main"),
        (2, "main", "a"),
        (3, "x", "y"),
        (4, "y", "x"),
    ]:
        add(shop, number, base, head)
    assert [await numbers_around(number) for number in (1, 2, 3)] == [[1], [2], [4, 3]]
