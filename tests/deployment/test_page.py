"""The page, in Chromium."""

import gzip
import os

import pytest
from playwright.sync_api import expect, sync_playwright

from support import EXAMPLE, Server, dag, program, run

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=["--disable-quic"])


@pytest.fixture
def page(browser, server):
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
        expect(page.locator("#model option")).to_have_count(8)
        yield page
    assert not faults


def tag(page, text, model=""):
    page.get_by_label("Text").fill(text)
    page.get_by_label("Model").select_option(model)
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
    expect(page.locator("#status")).to_have_text("4 MWEs in 5 sentences, 40 words, with the model en.")
    expect(page.get_by_label("Text")).not_to_be_editable()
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


def test_the_api_docs_work_without_outside_assets(page):
    page.get_by_role("link", name="HTTP API").click()
    page.locator("[data-path='/v1/tag']").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()

    expect(page.locator(".live-responses-table")).to_contain_text("VPC.full")
