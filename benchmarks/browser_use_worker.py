"""Runs in browser-use's own environment: a JSON request on each line of stdin, and a reply on stdout."""

import asyncio
import json
import sys
import time


def is_named(element, name):
    return name in (element.attributes.get("aria-label"), element.get_all_children_text().strip())


async def carry_out(tools, session, action, target=None, **params):
    if target:
        elements = (await session.get_browser_state_summary(include_screenshot=False)).dom_state.selector_map
        params["index"] = next((index for index, each in elements.items() if is_named(each, target)), None)
        if params["index"] is None:
            return {"failed": True, "text": "not among the elements that it lists", "seconds": 0}
    started = time.perf_counter()
    result = await getattr(tools, action)(browser_session=session, **params)
    seconds = time.perf_counter() - started
    text = result.error or result.extracted_content or ""
    return {"failed": bool(result.error), "text": text, "seconds": seconds}


async def serve(replies):
    from browser_use import BrowserSession, Tools

    session, tools = BrowserSession(**json.loads(sys.argv[1])), Tools()
    await session.start()
    try:
        while line := await asyncio.to_thread(sys.stdin.readline):
            print(json.dumps(await carry_out(tools, session, **json.loads(line))), file=replies, flush=True)
    finally:
        await session.kill()


if __name__ == "__main__":
    stdout, sys.stdout = sys.stdout, sys.stderr
    asyncio.run(serve(stdout))
