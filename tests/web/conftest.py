import pytest

from tests.support.browser import chromium
from tests.support.table_page import watched_page


@pytest.fixture(scope="module")
def browser():
    with chromium(back_forward_cache=True) as started:
        yield started


@pytest.fixture
def page(browser):
    with watched_page(browser) as opened:
        yield opened


@pytest.fixture
def sandbox(stack):
    return stack.operator(sandbox=True)
