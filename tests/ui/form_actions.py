"""Playwright actions on the forms of the Fine-tune and Models tabs."""


def reopen_menu(page, dropdown_id):
    """Open a drop-down list and close it unchanged, which still sends an event to the server."""
    menu = page.locator(f"#{dropdown_id} input")
    menu.click()
    with page.expect_response("**/queue/join*"):
        menu.blur()
