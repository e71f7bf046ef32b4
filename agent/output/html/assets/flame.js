// Flame graphs: a click or Enter stretches a frame to the full width, and the arrow keys move between frames.
for (const graph of document.querySelectorAll(".flame")) {
  const rowPixels = 20, letterPixels = 7.3, leastWidth = 0.001;
  const frames = [...graph.children].map(box => ({
    box, name: box.textContent, left: parseFloat(box.style.left), width: parseFloat(box.style.width),
    row: parseFloat(box.style.bottom) / rowPixels,
  }));
  const [root] = frames;
  const caption = Object.assign(document.createElement("p"), {className: "faint pointed"});
  graph.after(caption);
  let zoomed = root, current = root;

  // A name loses its outer scopes first, so that the function shows.
  const fitted = (name, pixels) => {
    const scopes = name.split(/(?<=::|\/)/);
    let text = name;
    while (scopes.length > 1 && (text.length + 1) * letterPixels > pixels) {
      scopes.shift();
      text = "…" + scopes.join("");
    }
    return text;
  };
  const overlap = (a, b) => Math.min(a.left + a.width, b.left + b.width) - Math.max(a.left, b.left);
  const draw = () => {
    const pixels = graph.clientWidth;
    let rows = 0;
    for (const frame of frames) {
      const share = overlap(frame, zoomed) / zoomed.width;
      frame.box.hidden = overlap(frame, zoomed) < leastWidth;
      if (frame.box.hidden) continue;
      frame.box.style.left = `${100 * Math.max(frame.left - zoomed.left, 0) / zoomed.width}%`;
      frame.box.style.width = `${100 * share}%`;
      frame.box.textContent = fitted(frame.name, share * pixels);
      rows = Math.max(rows, frame.row + 1);
    }
    graph.style.height = `${rows * rowPixels}px`;
  };
  const moveTo = frame => {
    current.box.tabIndex = -1;
    current = frame;
    frame.box.tabIndex = 0;
    frame.box.focus();
    caption.textContent = frame.box.title;
  };
  const zoomTo = frame => {
    zoomed = frame;
    draw();
    moveTo(frame);
  };
  const shownIn = row => frames.filter(frame => frame.row === row && !frame.box.hidden);
  const widestBeside = row => shownIn(row).filter(frame => overlap(frame, current) >= leastWidth).sort((a, b) => b.width - a.width)[0];
  const neighbour = step => shownIn(current.row)[shownIn(current.row).indexOf(current) + step];
  const keys = {
    ArrowUp: () => moveTo(widestBeside(current.row + 1) ?? current),
    ArrowDown: () => moveTo(widestBeside(current.row - 1) ?? current),
    ArrowLeft: () => moveTo(neighbour(-1) ?? current),
    ArrowRight: () => moveTo(neighbour(1) ?? current),
    Enter: () => zoomTo(current),
    " ": () => zoomTo(current),
    Escape: () => zoomTo(root),
  };

  for (const {box} of frames) {
    box.tabIndex = box === root.box ? 0 : -1;
    box.setAttribute("role", "button");
    box.setAttribute("aria-label", box.title);
  }
  graph.addEventListener("click", event => zoomTo(frames.find(frame => frame.box === event.target) ?? root));
  graph.addEventListener("keydown", event => {
    if (!(event.key in keys) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    keys[event.key]();
  });
  addEventListener("resize", draw);
  draw();
}
