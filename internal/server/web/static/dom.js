// Views describe what to show with h, and render changes only what differs, so
// that an update keeps scroll, focus and selected text. Strings only ever become text.

const svg = "http://www.w3.org/2000/svg";
const described = new WeakMap();

/** Replaces the characters that would hide or reorder the text around them. */
export const clean = (text) => text.replace(/[^\P{Cc}\t\n\r]|\p{Bidi_Control}/gu, "�");

/**
 * Describes an element: h("a.quiet", {href}, "text", [more]). The properties may be left
 * out. A child with a key keeps its element wherever it moves among its siblings.
 */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const first = children[0];
  const props = first?.constructor === Object && !first.tag ? children.shift() : {};
  return { tag, selector, props: { class: classes.join(" "), ...props }, children };
}

/** Makes an element's children match descriptions. False, null and "" stand for nothing. */
export function render(parent, ...children) {
  const spare = new Map([...parent.childNodes].map((node) => [described.get(node)?.id, node]));
  const counts = new Map();
  const nodes = children
    .flat(Infinity)
    .filter((child) => child || child === 0)
    .map((child) => {
      const kind = `${child.selector} ${child.props?.key}`;
      counts.set(kind, (counts.get(kind) ?? 0) + 1);
      const id = `${counts.get(kind)} ${kind}`;
      const node = spare.get(id) ?? create(parent, child.tag);
      spare.delete(id);
      update(node, child, id);
      return node;
    });
  for (const node of spare.values()) node.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = node.nextSibling;
    else if (node.isConnected) move(node, next);
    else parent.insertBefore(node, next);
  }
}

function create(parent, tag) {
  if (!tag) return document.createTextNode("");
  return document.createElementNS(tag === "svg" ? svg : parent.namespaceURI, tag);
}

function update(node, child, id) {
  const was = described.get(node)?.child;
  const before = was?.props ?? {};
  described.set(node, { id, child });
  if (!child.tag) {
    if (child !== was) node.data = clean(String(child));
    return;
  }
  render(node, child.children);
  for (const name of Object.keys({ ...before, ...child.props })) {
    if (name !== "key" && child.props[name] !== before[name]) set(node, name, child.props[name]);
  }
}

function set(element, name, value) {
  if (name === "value" && element.localName === "input" && element.value === value) return; // Setting it would end the typing of a date.
  if (name.startsWith("on") || name === "value") element[name] = value;
  else if (name.startsWith("--")) element.style.setProperty(name, value ?? "");
  else if (name.startsWith("aria-") ? value === undefined : !value && value !== 0) element.removeAttribute(name);
  else element.setAttribute(name, value);
}

// A browser forgets the focus, the scroll and the selected text within an element that is moved.
function move(node, next) {
  const { anchorNode, anchorOffset, focusNode, focusOffset, isCollapsed } = getSelection();
  const focused = document.activeElement;
  const scrolled = [...(node.querySelectorAll?.(".scroll") ?? [])].map((box) => [box, box.scrollTop]);
  node.parentNode.insertBefore(node, next);
  for (const [box, top] of scrolled) box.scrollTop = top;
  if (node.contains(focused)) focused.focus({ preventScroll: true });
  if (!isCollapsed && node.contains(anchorNode) && node.contains(focusNode)) {
    getSelection().setBaseAndExtent(anchorNode, anchorOffset, focusNode, focusOffset);
  }
}
