// What a mouse, fingers and keys do to a timeline.

/** Returns the event handlers of a timeline's canvas. */
export function gestures(timeline) {
  const { viewport } = timeline;
  const pointers = new Map(); // Those that are down, and their x.
  let travel = 0;
  const pan = (pixels) => viewport.pan(timeline.shareAt(pixels) - timeline.shareAt(0));
  const zoomAt = (x, factor) => viewport.zoom(factor, viewport.at(timeline.shareAt(x)));
  const lift = ({ pointerId }) => pointers.delete(pointerId);

  function closeIn() {
    const slice = timeline.selected && timeline.scene.describe(timeline.selected);
    if (slice) viewport.closeIn(slice.start, slice.end);
  }

  const step = (along, down) => () => {
    const { scene, selected } = timeline;
    timeline.reveal(selected ? scene.beside(selected, along, down) : scene.nearest(scene.ordered[0], viewport.span.from));
  };
  const [zoomIn, zoomOut] = [() => timeline.zoom(0.6), () => timeline.zoom(1 / 0.6)];
  const keys = {
    w: zoomIn,
    "+": zoomIn,
    "=": zoomIn,
    s: zoomOut,
    "-": zoomOut,
    a: () => viewport.pan(-0.1),
    d: () => viewport.pan(0.1),
    f: closeIn,
    0: () => viewport.fit(),
    e: () => timeline.selected && timeline.fold(timeline.selected.line.group),
    arrowleft: step(-1, 0),
    arrowright: step(1, 0),
    arrowup: step(0, -1),
    arrowdown: step(0, 1),
    escape: () => (timeline.selected ? timeline.select() : timeline.moveCursor()),
  };

  return {
    onpointerdown({ target, pointerId, offsetX }) {
      target.setPointerCapture(pointerId);
      pointers.set(pointerId, offsetX);
      travel = 0;
      timeline.hover();
    },
    onpointermove(event) {
      const [x, before] = [event.offsetX, pointers.get(event.pointerId)];
      if (before === undefined) return timeline.hover(timeline.under(event).slice, event);
      const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
      pointers.set(event.pointerId, x);
      travel += Math.abs(x - before);
      if (other === undefined) pan(before - x);
      else zoomAt(other, Math.max(Math.abs(before - other), 20) / Math.max(Math.abs(x - other), 20));
    },
    onpointerup: lift,
    onpointercancel: lift,
    onpointerleave: () => timeline.hover(),
    onclick(event) {
      if (travel > 4) return;
      const { slice, group } = timeline.under(event);
      if (group) timeline.fold(group);
      else if (slice && slice.line === timeline.scene.path) timeline.selectLeg(slice);
      else timeline.select(slice);
    },
    ondblclick: (event) => timeline.under(event).slice && closeIn(),
    onwheel(event) {
      const { deltaX, deltaY } = event;
      if (event.ctrlKey || event.metaKey) zoomAt(event.offsetX, Math.exp(Math.max(Math.min(deltaY, 40), -40) / 100));
      else if (event.shiftKey || Math.abs(deltaX) > Math.abs(deltaY)) pan(deltaX || deltaY);
      else return;
      event.preventDefault();
    },
    onkeydown(event) {
      const act = keys[event.key.toLowerCase()];
      if (!act || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      act();
    },
  };
}
