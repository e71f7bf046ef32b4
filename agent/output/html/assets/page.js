// A click on a frame of a flame graph stretches it to the full width.
for (const graph of document.querySelectorAll(".flame")) {
  const frames = new Map([...graph.children].map(frame => [frame, [frame.style.left, frame.style.width].map(parseFloat)]));
  graph.addEventListener("click", event => {
    const [start, span] = frames.get(event.target) ?? [0, 100];
    for (const [frame, [left, width]] of frames) {
      const from = Math.max(left, start), to = Math.min(left + width, start + span);
      frame.hidden = to - from < 0.001;
      frame.style.left = `${100 * (from - start) / span}%`;
      frame.style.width = `${100 * (to - from) / span}%`;
    }
  });
}
