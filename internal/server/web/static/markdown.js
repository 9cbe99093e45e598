// @ts-check
// Markdown that the server has parsed, as elements.

import { h } from "./dom.js";

/** @typedef {{tag?: string, text?: string, href?: string, title?: string, start?: number, children?: MarkdownNode[]}} MarkdownNode */

/**
 * @param {MarkdownNode} node
 * @returns {unknown}
 */
function describe({ tag, text, href, title, start, children = [] }) {
  if (!tag) return text;
  const props = href ? { href, title, target: "_blank", rel: "noopener noreferrer" } : { title, start };
  const element = h(tag, props, children.map(describe));
  return tag === "table" ? h("div.table", element) : element;
}

/** @param {MarkdownNode[]} nodes */
export const markdown = (nodes) => h("div.markdown", nodes.map(describe));
