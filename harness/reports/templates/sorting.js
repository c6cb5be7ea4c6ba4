// Each row is a tbody, so that its details move with it. A cell's data-key is JSON, and null is last.
for (const button of document.querySelectorAll("button.sort")) {
  button.addEventListener("click", () => {
    const heading = button.closest("th"), table = heading.closest("table");
    const earlier = { ascending: 1, descending: -1 }[heading.getAttribute("aria-sort")];
    const sign = earlier ? -earlier : Number(button.dataset.direction);
    for (const other of table.querySelectorAll("th")) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const key = body => JSON.parse(body.rows[0].cells[heading.cellIndex].dataset.key);
    const sorted = [...table.tBodies].sort((...pair) => {
      const [one, other] = pair.map(key);
      if (one === null || other === null) return (one === null) - (other === null);
      if (typeof one === "number" && typeof other === "number") return sign * (one - other);
      return sign * String(one).localeCompare(String(other), undefined, { numeric: true });
    });
    table.append(...sorted);
  });
}
