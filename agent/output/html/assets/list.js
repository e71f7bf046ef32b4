// The list of targets: its filter, which is kept in the address, and its refresh.
if (document.getElementById("filter")) {
  const [filter, refresh, shown, stale] = ["filter", "refresh", "shown", "stale"].map(id => document.getElementById(id));
  const refreshMilliseconds = 10000;
  const applyFilter = () => {
    const words = filter.value.toLowerCase().split(" ").filter(Boolean);
    const rows = [...document.querySelectorAll(".targets tbody tr")];
    for (const row of rows) {
      const cells = [...row.querySelectorAll(".name, .state, .why")].map(cell => cell.textContent);
      const text = [row.dataset.workload, ...cells].join(" ").toLowerCase();
      row.hidden = !words.every(word => text.includes(word));
    }
    shown.textContent = words.length ? `${rows.filter(row => !row.hidden).length} of ${rows.length} shown` : "";
  };
  const reload = async () => {
    const answer = await fetch(location.pathname, {signal: AbortSignal.timeout(refreshMilliseconds)});
    if (!answer.ok) throw new Error(`HTTP ${answer.status}`);
    const fresh = new DOMParser().parseFromString(await answer.text(), "text/html").querySelectorAll(".live");
    const focused = document.activeElement.href;
    document.querySelectorAll(".live").forEach((part, index) => part.replaceWith(fresh[index]));
    applyFilter();
    [...document.links].find(link => link.href === focused)?.focus({preventScroll: true});
  };

  filter.value = new URLSearchParams(location.hash.slice(1)).get("filter") ?? "";
  filter.addEventListener("input", () => {
    history.replaceState(null, "", filter.value ? `#${new URLSearchParams({filter: filter.value})}` : location.pathname);
    applyFilter();
  });
  filter.form.addEventListener("submit", event => event.preventDefault());
  setInterval(() => {
    if (!refresh.checked || document.hidden) return;
    reload().then(() => stale.textContent = "", () => stale.textContent = "The agent does not answer, so this list is out of date.");
  }, refreshMilliseconds);
  applyFilter();
}
