import pytest

from tests.support.back_office import office_page


@pytest.fixture
def page(browser, stack):
    with office_page(browser, stack.url) as opened:
        yield opened
