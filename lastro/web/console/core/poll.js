// Repeats work while someone can see it.

/**
 * Runs `work` now, and again `seconds` after each time ends, until `signal` aborts or `work` gives false.
 * It waits while the tab is hidden.
 */
export async function poll(work, seconds, signal) {
  while (!signal?.aborted) {
    if (document.hidden) {
      await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
    } else {
      if ((await work()) === false) return;
      await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
    }
  }
}
