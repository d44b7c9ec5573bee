// A table that can be sorted and filtered, and shows a page of rows at a time.

const PAGE_ROWS = 25;

function cellText({ kind, values, texts, clock }, row) {
  const value = values[row];
  if (Number.isNaN(value)) return "";
  if (kind === "span") return spanText(value);
  return kind === "time" ? new Clock(clock).full(value) : texts[value];
}

class Table {
  /** With `onPick`, the first cell of each row is a button that calls it with the row's number. */
  constructor(holder, { rows, columns, note }, onPick) {
    Object.assign(this, { holder, columns, onPick, order: range(0, rows) });
    holder.replaceChildren(find("#table-template").content.cloneNode(true));
    this.search = find("input", holder);
    this.search.oninput = () => this.filter();
    find(".previous", holder).onclick = () => this.show(this.first - PAGE_ROWS);
    find(".next", holder).onclick = () => this.show(this.first + PAGE_ROWS);
    find(".toolbar", holder).hidden = rows <= PAGE_ROWS;
    find(".notice", holder).textContent = note;
    this.headings = columns.map(({ name, kind }, place) => {
      const button = element("button", { onclick: () => this.sort(place) }, name);
      return element("th", { scope: "col", className: kind }, button);
    });
    find("thead tr", holder).append(...this.headings);
    this.filter();
  }

  /** Empty cells go last either way. */
  sort(place) {
    const sign = this.headings[place].ariaSort === "ascending" ? -1 : 1;
    for (const heading of this.headings) heading.ariaSort = null;
    this.headings[place].ariaSort = sign > 0 ? "ascending" : "descending";
    const keys = this.columns[place].values.map((value) => (Number.isNaN(value) ? Infinity : sign * value));
    this.order.sort((one, other) => keys[one] - keys[other] || one - other);
    this.filter();
  }

  filter() {
    const query = this.search.value.trim();
    const tests = this.columns.filter(({ kind }) => kind === "text").map(({ texts, values }) => {
      const matches = texts.map(matcher(query));
      return (row) => matches[values[row]];
    });
    this.rows = query ? this.order.filter((row) => tests.some((test) => test(row))) : this.order;
    this.show(0);
  }

  show(first) {
    const { holder, rows } = this;
    const page = rows.slice(first, first + PAGE_ROWS);
    this.first = first;
    find("tbody", holder).replaceChildren(...page.map((row) => this.line(row)));
    find(".previous", holder).disabled = first === 0;
    find(".next", holder).disabled = first + PAGE_ROWS >= rows.length;
    const shown = `Rows ${figure(first + 1)} to ${figure(first + page.length)} of ${figure(rows.length)}`;
    find(".count", holder).textContent = rows.length ? shown : "No row matches";
  }

  line(row) {
    const cells = this.columns.map((column, place) => {
      const text = cellText(column, row);
      const picks = this.onPick && place === 0;
      const content = picks ? element("button", { className: "link", onclick: () => this.onPick(row) }, text) : text;
      return element("td", { className: column.kind }, content);
    });
    return element("tr", {}, ...cells);
  }
}
