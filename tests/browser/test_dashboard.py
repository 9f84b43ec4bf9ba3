"""The dashboard in Chromium. With SCREENSHOTS set to a directory, the pictures of the sample queue are kept there."""

import os
import random
import time

import pytest

from kubewright.bot import server
from kubewright.bot.overview import EventRow, FlakeRow, Overview, PullRow, QueueRow, RunRow
from kubewright.bot.webhook import Inbox, Receiver

HOSTILE = '<img src=x onerror="document.title=1"> ' + "W" * 200
PHONE = {"width": 360, "height": 740}
MERGED = ("Drain nodes in zone order", "Cache discovery for a minute", "Reject pods with no owner", "Log lease holders")


def sample():
    now, chance = time.time(), random.Random(1)
    titles = ("Retry watches that end early", "Score nodes by image locality", "Validate the scale subresource")
    waiting = [PullRow(412 + n, title, "contributor", "main", testing=True) for n, title in enumerate(titles)]
    waiting += [PullRow(419, "Expose queue depth as a metric", "net-reviewer", "main")]
    pick = PullRow(421, "Automated cherry pick of #398: Renew leases sooner", "merge-app[bot]", "release-1.4", (), True)
    ages = sorted(chance.triangular(0, 86400, 25000) for _ in range(90))
    return Overview(
        "example/widgets",
        "https://git.example.com/example/widgets",
        now - 4,
        queues=(
            QueueRow("main", tuple(waiting), (RunRow("gate", (412, 413, 414), now - 420, "9f3c1ab7" * 5, ("e2e",)),)),
            QueueRow("release-1.4", (pick,), (RunRow("gate", (421,), now - 95, "41d07c2e" * 5, ("unit", "e2e")),)),
        ),
        blocked=(
            PullRow(
                422, "Add a mutating webhook for sidecars", "contributor", "main", ("Needs lgtm", "Needs approval")
            ),
            PullRow(417, "Run CI on arm64", "net-approver", "main", ("Needs a root approver",)),
            PullRow(409, "Batch status updates", "contributor", "main", ("Needs a rebase", "Ejected from the queue")),
        ),
        history=tuple(
            EventRow(now - age, n % 11 != 2, 411 - n, MERGED[n % 4], "main", "unit failed")
            for n, age in enumerate(ages)
        ),
        flakes=(FlakeRow("e2e", 3), FlakeRow("integration", 1)),
    )


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= document.documentElement.clientWidth")


def test_the_running_bot_shows_its_work_and_peoples_words_stay_text(github, project, page):
    results = iter(["failure", "success", "success"])
    github.ci = lambda _: {"unit": next(results, "pending")}
    landed = project.ready("landed")
    with project.serving() as bot:
        bot.until(lambda: landed.merged)
        github.ci = lambda _: {"unit": "pending"}
        project.ready("tested")
        blocked = project.propose("b", title=HOSTILE)
        bot.until(lambda: "waiting for unit" in (text := bot.get("/")) and "WWW" in text and "1 flake" in text)
        requests, complaints = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.set_viewport_size(PHONE)
        page.goto(bot.url)
    assert page.title() == "Merge queue · example/widgets" and requests == [f"{bot.url}/"] and not complaints
    assert page.locator("img, script, form, button, input").count() == 0 and fits(page)
    assert "Batch: #2" in page.locator(".runs").inner_text() and "Add tested" in page.locator(".queue").inner_text()
    assert HOSTILE in page.locator("#blocked").inner_text() and "Needs lgtm" in page.locator("#blocked").inner_text()
    assert (
        page.get_by_role("link", name="#3").get_attribute("href") == f"{github.url}/{github.name}/pull/{blocked.number}"
    )
    assert (
        "merged into main" in page.locator("#history").inner_text() and "unit" in page.locator("#flakes").inner_text()
    )
    assert max(bar.bounding_box()["height"] for bar in page.locator("rect.merged").all()) > 10


@pytest.mark.parametrize(
    ("name", "size", "scheme"), [("dashboard", {"width": 1200, "height": 800}, "light"), ("phone", PHONE, "dark")]
)
def test_a_busy_queue_fits_the_screen_and_folds_long_lists(page, tmp_path, name, size, scheme):
    with server.serving(server.Endpoints(sample, Receiver("example/widgets", Inbox()), "", ()), "127.0.0.1", 0) as url:
        page.set_viewport_size(size)
        page.emulate_media(color_scheme=scheme)
        page.goto(url)
    page.screenshot(path=f"{os.environ.get('SCREENSHOTS', tmp_path)}/{name}.png", full_page=True)
    queue, chart = (page.locator(part).first.bounding_box() for part in (".queue", "#throughput"))
    assert fits(page) and (chart["x"] > queue["x"]) == (size is not PHONE)
    assert page.locator("#history li:visible").count() == 8
    page.locator("#history summary").click()
    assert page.locator("#history li:visible").count() == 90 and fits(page)
