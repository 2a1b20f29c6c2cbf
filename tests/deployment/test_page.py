"""The page and the HTML report, in Chromium."""

import gzip
import os
import re

import pytest
from playwright.sync_api import expect, sync_playwright

from support import EXAMPLE, Server, dag, program, run, toy_corpus

expect.set_options(timeout=60_000)

# Text under WCAG AA's contrast, numbers that break, and a page that is wider than its window.
ILLEGIBLE = """() => {
    const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
    const luminance = (colours) => {
        for (const colour of colours) {
            pen.fillStyle = colour;
            pen.fillRect(0, 0, 1, 1);
        }
        const linear = (byte) => (byte <= 10 ? byte / 3294 : ((byte / 255 + 0.055) / 1.055) ** 2.4);
        const [red, green, blue] = [...pen.getImageData(0, 0, 1, 1).data].map(linear);
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
    };
    const canvas = matchMedia("(prefers-color-scheme: dark)").matches ? "#121212" : "#fff";
    const behind = (node) =>
        node ? [...behind(node.parentElement), getComputedStyle(node).backgroundColor] : [canvas];
    const faults = document.documentElement.scrollWidth > innerWidth ? ["too wide"] : [];
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
        const { data, parentElement: parent } = walker.currentNode;
        if (!data.trim() || !parent.checkVisibility()) continue;
        const colours = behind(parent);
        const ratio = luminance(colours) / luminance([...colours, getComputedStyle(parent).color]);
        if (Math.max(ratio, 1 / ratio) < 4.5) faults.push(`faint: ${data}`);
        const range = new Range();
        range.selectNode(walker.currentNode);
        if (/^[<>\\d%,.]+$/.test(data) && range.getClientRects().length > 1) faults.push(`broken: ${data}`);
    }
    return faults;
}"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=["--disable-quic"])


@pytest.fixture
def page(browser, server, http):
    """It may ask only this machine for anything, and its scripts may not fail."""
    faults = []

    def guard(route):
        if route.request.url.startswith("http://127.0.0.1:"):
            route.continue_()
        else:
            faults.append(route.request.url)
            route.abort()

    with browser.new_context() as context:
        context.route(lambda url: not url.startswith(server), guard)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(server)
        expect(page.locator("#model option")).to_have_count(1 + len(http.get("/v1/models").json()["models"]))
        yield page
    assert not faults


def tag(page, text, model=""):
    page.locator("#text").fill(text)
    page.locator("#model").select_option(model)
    page.get_by_role("button", name="Tag", exact=True).click()


def test_mwes_are_marked_with_their_gaps_and_confidence(page):
    tag(page, "He took a long look at the map.")

    expect(page.locator("mark")).to_have_text(["took", "look"])
    expect(page.locator(".word:has(.gap)")).to_have_text(["a", "long"])
    expect(page.locator(".mwe")).to_contain_text(["LVC.full took … look"])
    expect(page.locator(".mwe small")).to_contain_text(["%"])


def test_mwes_that_overlap_have_a_line_each(page):
    page.evaluate(
        """async () => {
            const { sentenceWithMwes } = await import("./page/mwes.js");
            const words = ["take", "a", "walk", "and", "a", "nap"].map((form, at) => ({ form, id: at + 1 }));
            const mwes = [[1, 3], [1, 6]].map((word_ids) => ({ word_ids, category: "LVC", confidence: 0.5 }));
            document.querySelector("#result").replaceChildren(sentenceWithMwes({ words, mwes }, []));
        }"""
    )

    assert [word.locator(".member").count() for word in page.locator(".word").all()] == [2, 0, 1, 0, 0, 1]
    page.locator(".mwe").last.hover()
    expect(page.locator(".pointed")).to_have_text(["take", "nap"])


def test_polish_has_tags_and_a_graph_with_both_segmentations(page):
    tag(page, "Miałem kota.", "pl-morph")

    expect(page.locator(".tagged b")).to_have_text(["Miał", "em", "kota", "."])
    expect(page.locator(".edge.chosen b")).to_have_text(["Miał", "em", "kota", "."])
    expect(page.locator(".edge:not(.chosen)")).to_contain_text(["Miałem"])
    tag(page, dag("0 1 Tak tak part"))
    expect(page.locator(".edge")).to_have_text(["Tak100%part100%"])


def test_a_dropped_file_is_tagged_and_downloads_as_the_client_writes_it(page, server):
    dropped = page.evaluate_handle(
        """(bytes) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([new Uint8Array(bytes)], "my.corpus.CONLLU.gz"));
            return transfer;
        }""",
        list(gzip.compress(EXAMPLE.read_bytes())),
    )
    page.dispatch_event("main", "drop", {"dataTransfer": dropped})
    expect(page.locator("#status")).to_have_text(
        "4 MWEs in 5 sentences, 40 words, with the model en. Read as CoNLL-U."
    )
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()

    assert download.value.suggested_filename == "my.corpus.tagged.cupt"
    assert download.value.path().read_text() == run("mwe-client", "tag", EXAMPLE, "--server", server).stdout


def test_text_stays_text_in_results_and_errors(page, file):
    markup = "<img/src=x>"
    tag(page, f"1\t{markup}" + "\t_" * 8, "en")
    expect(page.locator(".word")).to_have_text([markup])
    page.locator("#file").set_input_files(file("a.conllu", f"{markup}\ta" + "\t_" * 8))

    expect(page.get_by_role("alert")).to_contain_text(f"Line 1: ID is '{markup}'")
    expect(page.locator("img")).to_have_count(0)


def test_the_page_asks_for_the_token(page):
    with Server("--preload", "", "--workers", 1, env=os.environ | {"MWE_TOKEN": "open"}) as server:
        page.goto(server.url)
        expect(page.get_by_role("alert")).to_have_text("This server needs a token.")
        page.get_by_label("Token").fill("open")
        page.get_by_role("button", name="English MWEs").click()

        expect(page.locator("#status")).to_contain_text("with the model en")


def test_a_token_keeps_the_model_and_an_example_leaves_it(page):
    with Server("--preload", "", "--workers", 1, env=os.environ | {"MWE_TOKEN": "open"}) as server:
        page.goto(server.url)
        page.get_by_label("Token").fill("open")
        page.get_by_role("button", name="Polish tags").click()
        expect(page.locator("#status")).to_contain_text("with the model pl-morph")
        expect(page.locator("#model")).to_have_value("")
        page.locator("#model").select_option("ga")
        page.get_by_label("Token").fill("open ")
        with page.expect_response("**/v1/models"):
            page.get_by_label("Token").blur()
        page.get_by_role("button", name="Tag", exact=True).click()

        expect(page.locator("#status")).to_contain_text("with the model ga")


def test_errors_speak_to_the_pages_user_and_leave_no_old_result(page, file):
    def alert_after(action):
        tag(page, "She never gives up.", "en")
        expect(page.locator("mark")).to_have_count(2)
        action()
        expect(page.get_by_role("alert")).to_be_visible()
        expect(page.locator("#result")).to_be_empty()
        expect(page.get_by_role("button", name="Download")).to_be_hidden()
        return page.get_by_role("alert").inner_text()

    def unreachable():
        page.route("**/v1/**", lambda route: route.abort())
        page.get_by_role("button", name="Download").click()

    finnish = (
        "Tämä on aivan tavallinen suomenkielinen lause, jossa on monta sanaa mutta ei mitään erikoista. " * 3
    )
    upload = page.locator("#file").set_input_files
    alerts = [
        alert_after(lambda: tag(page, finnish)),
        alert_after(lambda: upload(file("a.conllu", "1\ta" + "\t_" * 9))),
        alert_after(lambda: upload(file("a.txt", "Café".encode("cp1252")))),
        alert_after(lambda: upload(file("a.txt.gz", "no gzip"))),
        alert_after(lambda: upload(file("a.csv", "id,body\n1,Hi"))),
        alert_after(unreachable),
    ]
    causes = [
        "under Model",
        "Input format",
        "File encoding",
        "cannot be read",
        "'id', 'body'",
        "cannot be reached",
    ]

    assert all(cause in alert for cause, alert in zip(causes, alerts, strict=True)), alerts
    assert not re.search(r" -|mwe-|pip|curl|fetch|HTTP", " ".join(alerts))


def test_a_table_is_never_taken_for_prose_nor_prose_for_a_table(page, file):
    status, conllu = page.locator("#status"), EXAMPLE.read_text()
    tag(page, conllu.replace("\t", " "))
    expect(page.get_by_role("alert")).to_contain_text("spaces in place of tabs?")
    page.locator("#file").set_input_files(file("parsed.txt", conllu))
    expect(status).to_contain_text("40 words, with the model en. Read as CoNLL-U.")
    tag(page, "1\tShe never gives up.\n2\tWe took\ta long\tlook\tat\tit.", "en")
    expect(page.locator("mark")).to_have_text(["gives", "up", "took", "look"])
    page.get_by_label("Input format").select_option("txt")
    tag(page, "1\ta" + "\t_" * 8, "en")
    expect(status).to_have_text(re.compile(r"model en\.$"))


def test_a_file_is_read_in_the_chosen_encoding_and_can_be_edited(page, file):
    page.locator("#model").select_option("pl")
    page.locator("#file").set_input_files(file("a.txt", "Rada podjęła decyzję.".encode("cp1250")))
    expect(page.get_by_role("alert")).to_contain_text("a.txt is not in UTF-8")
    page.get_by_label("File encoding").select_option("windows-1250")
    expect(page.locator("mark")).to_have_text(["podjęła", "decyzję"])
    page.locator("#file").set_input_files(file("b.txt", "Sąd podjął decyzję."))
    expect(page.locator("mark")).to_have_text(["podjął", "decyzję"])
    tag(page, "She never gives up.", "en")
    expect(page.locator("mark")).to_have_text(["gives", "up"])


def test_records_come_back_with_their_mwes(page, file):
    page.locator("#file").set_input_files(
        file("a.csv", "id;body\n1;She never gives up on any of her friends.")
    )
    expect(page.get_by_role("alert")).to_contain_text("The fields are: 'id', 'body'")
    page.get_by_label("Field to tag").fill("body")
    page.keyboard.press("Enter")

    expect(page.locator("pre")).to_contain_text('gives up"",""category')
    tag(page, "Well, she never gives up.", "en")
    expect(page.locator("mark")).to_have_text(["gives", "up"])


def test_a_result_is_copied_as_text_and_its_tags_open_by_keyboard(page):
    text = "He took a long look at the map, didn't he?"
    tag(page, text, "en")
    page.locator(".text").select_text()
    assert page.evaluate("getSelection().toString()").strip() == text
    page.get_by_text("Lemmas and tags").press("Enter")

    expect(page.get_by_role("row").nth(2)).to_have_text("tooktakeVERB")
    expect(page.locator("#result")).to_contain_text("the model's confidence")
    expect(page.locator(".legend")).to_contain_text("LVC.cause Causative light verb")


def test_a_long_result_has_more_and_a_cut_graph_says_so(page):
    tag(page, "She never gives up on anything at all, you know.\n\n" * 500, "en")
    page.get_by_role("button", name="Show more (83 sentences left)").click()
    expect(page.locator(".sentence")).to_have_count(500)
    expect(page.get_by_role("button", name="Show more")).to_be_hidden()
    tag(page, "Tak. " * 2600, "pl-morph")

    expect(page.locator("#result")).to_contain_text("the first 5,000 edges of 5,200")


@pytest.mark.parametrize("width", [320, 1280])
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_is_legible_at_any_width(page, mwe_models, tmp_path, width, scheme):
    page.set_viewport_size({"width": width, "height": 700})
    page.emulate_media(color_scheme=scheme)
    for example, shown in [("English MWEs", ".mwe"), ("Polish tags", ".edge")]:
        page.get_by_role("button", name=example).click()
        expect(page.locator(shown).first).to_be_visible()
        assert page.evaluate(ILLEGIBLE) == []
    mwe_models("report", EXAMPLE.with_name("annotated.cupt"), "-o", tmp_path / "report.html")
    show_report(page, tmp_path / "report.html")

    assert page.evaluate(ILLEGIBLE) == []


def show_report(page, path):
    page.route("**/report", lambda route: route.fulfill(path=path))
    page.goto(page.url + "report")


def test_the_report_has_a_chart_and_sorts_and_filters(page, mwe_models, file, tmp_path):
    file("tagged/short.cupt", toy_corpus(30))
    file("tagged/long.cupt", toy_corpus(300, seed=1))
    mwe_models("report", tmp_path / "tagged", "-o", tmp_path / "report.html")
    show_report(page, tmp_path / "report.html")
    headwords = page.locator("section:visible h3 bdi:first-of-type")

    expect(page.locator(".bar span:visible")).to_have_count(4)
    page.get_by_label("Sort by").select_option("name")
    expect(headwords).to_have_text(["mek promis", "zub fóg"])
    page.get_by_label("Filter").fill("FÓG")
    expect(headwords).to_have_text(["zub fóg"])
    page.get_by_label("Filter").fill("cupt")
    expect(headwords).to_have_count(0)
    page.get_by_label("Filter").fill("")
    page.locator("#category").select_option("LVC")
    expect(headwords).to_have_text(["mek promis"])
    expect(page.locator(".bar span:visible")).to_have_count(2)
    page.get_by_text("Counts and rates").click()
    page.get_by_role("button", name="words").click()
    expect(page.locator("details tbody tr:visible td:nth-child(4)")).to_have_text(["150", "1,500"])


def test_the_api_docs_work_without_outside_assets(page):
    page.get_by_role("link", name="HTTP API").click()
    page.locator("[data-path='/v1/tag']").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()

    expect(page.locator(".live-responses-table")).to_contain_text("VPC.full")
