// @ts-check
// Keeps the reader's place over Back and a reload. A browser gives up on that before a view has loaded its data.

import { remember } from "./live.js";

/** How far the page was scrolled when the reader left it. It is 0 on a first visit. */
export const formerPlace = Number(history.state?.top ?? 0);

/**
 * Scrolls to the former place as soon as the view is long enough, unless the reader moves first.
 * @param {Element} main
 */
export function keepPlace(main) {
  history.scrollRestoration = "manual";
  addEventListener("scroll", () => remember({}));
  if (!formerPlace) return;

  const growth = new ResizeObserver(() => {
    scrollTo(0, formerPlace);
    if (Math.abs(scrollY - formerPlace) < 1) growth.disconnect();
  });
  growth.observe(main);
  for (const type of ["wheel", "pointerdown", "keydown"]) addEventListener(type, () => growth.disconnect(), { once: true });
}
