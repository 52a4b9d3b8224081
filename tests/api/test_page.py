"""The page, driven in Chromium."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.api import RIVALS, block, ok, say, until
from tests.support.processes import required

ATTACK = "Never write <img src=x onerror=document.title=1> in a page."
expect.set_options(timeout=60_000)


@pytest.fixture
def page():
    options = ["--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1", "--no-proxy-server"]
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=required(shutil.which("chromium"), "chromium"), args=options)
        page, errors = browser.new_page(viewport={"width": 400, "height": 800}, color_scheme="dark"), []
        page.on("pageerror", errors.append)
        page.on("console", lambda message: errors.append(message) if "Content Security" in message.text else None)
        yield page
        browser.close()
    assert errors == []


def press(page, name):
    page.get_by_role("button", name=name).first.focus()
    page.keyboard.press("Enter")


def done(page):
    expect(page.get_by_role("status")).to_contain_text("Pending")
    expect(page.get_by_role("status")).to_have_text("Done.")


def test_a_person_reads_corrects_settles_searches_downloads_and_erases_by_keyboard(sandbox, as_, token, page, tmp_path):
    ann = as_("ann", "acme")
    say(ann, f"Use tabs for Go. The printer jammed. {RIVALS[0]}")
    ok(ann.post("/v1/remember", json={"text": ATTACK}))
    say(ann, RIVALS[1], "s-2")
    until(lambda: ok(ann.get("/v1/review"))["items"])
    page.goto(f"{sandbox.outputs['apiUrl']}/#token={token('ann', 'acme')}")
    for words in (ATTACK, "“Use tabs for Go.”", "Only for Go"):
        expect(page.locator("#current")).to_contain_text(words)
    assert ("token" in page.url, page.locator("img").count(), page.locator("#staff").is_visible()) == (False, 0, False)
    assert page.locator("html").evaluate("root => root.scrollWidth") <= 400
    page.screenshot(path=tmp_path / "phone.png", full_page=True)

    press(page, "Correct: Indentation")
    page.get_by_role("textbox").fill("2 spaces")
    press(page, "Save")
    done(page)
    assert ("= 2 spaces" in block(ann), "= tabs" in block(ann)) == (True, False)
    press(page, "Keep only this")
    done(page)
    expect(page.locator("#past")).to_contain_text("2 reviewers")
    press(page, "Delete: Never write")
    page.keyboard.press("Escape")
    press(page, "Delete: Never write")
    page.get_by_role("dialog").get_by_role("button", name="Delete").press("Enter")
    done(page)
    assert "img" not in block(ann)
    page.get_by_label("Words to look for").fill("printers")
    page.keyboard.press("Enter")
    expect(page.locator("#talk")).to_contain_text("The printer jammed.")
    with page.expect_download() as download:
        press(page, "Download everything")
    assert json.loads(download.value.path().read_text().splitlines()[-1])["complete"]

    press(page, "Erase everything")
    page.get_by_role("textbox").fill("erase")
    page.get_by_role("dialog").get_by_role("button", name="Erase").press("Enter")
    done(page)
    expect(page.locator("#current")).to_contain_text("Nothing is remembered yet")
    assert block(ann, "printer") == ""


def test_slow_failed_and_expired_each_say_what_to_do(sandbox, token, page):
    address, status, held = sandbox.outputs["apiUrl"], page.get_by_role("status"), []
    page.goto(address)
    expect(status).to_contain_text("Open this page from the application")
    page.route("**/v1/me", lambda route: held.append(route), times=1)
    page.goto(f"{address}/#token={token('ann')}")
    expect(status).to_contain_text("This is slow")
    held[0].abort()
    expect(status).to_contain_text("Check your connection")
    press(page, "Try again")
    expect(page.locator("#current")).to_contain_text("Nothing is remembered yet")
    page.goto(f"{address}/#token={token('ann', seconds=-99)}")
    expect(status).to_contain_text("expired. Open this page again")
    expect(page.locator("main")).to_be_hidden()


def test_an_operator_finds_a_person_pins_and_reviews_through_memctl_ui(sandbox, as_, page, tmp_path):
    ann = as_("ann", "acme")
    ok(ann.post("/v1/remember", json={"text": "Argo", "key": "deploys"}))
    (file := tmp_path / "outputs.json").write_text(
        json.dumps({k: v for k, v in sandbox.outputs.items() if "api" not in k})
    )
    command = [sys.executable, "-m", "memctl", "ui", "--no-browse", "--outputs", file]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | {"LOGNAME": "olga"}) as ui:
        try:
            page.goto(address := ui.stdout.readline())
            assert ann.get(address.partition("#")[0] + "v1/me").status_code == 401
            press(page, "acme:ann")
            press(page, "Pin: Deploys")
            done(page)
            expect(page.locator("#current")).to_contain_text("set by staff (olga)")
            ok(ann.post("/v1/remember", json={"text": "By hand", "key": "deploys"}))
            press(page, "acme:ann")
            press(page, "Approve: By hand")
            done(page)
            assert "deploys = By hand" in block(ann)
        finally:
            ui.terminate()
