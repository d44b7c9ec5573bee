// The panel that tells why an instance waited. The reasons come with the data, already in words.

const MOST_SEGMENTS_TOLD = 200;
const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

/** Lines about one instance, for the panel and the tooltip. */
class Words {
  constructor(all, clock, instance) {
    Object.assign(this, { all, clock, instance, due: all.due[instance] });
  }

  outcome() {
    const { all, clock, instance, due } = this, end = all.end[instance];
    const status = all.names.states[all.status[instance]].replaceAll("_", " ");
    return `Due ${clock.moment(due)}; ${status}${Number.isNaN(end) ? "" : ` at ${clock.moment(end, due)}`}`;
  }

  deadline() {
    const { all, clock, instance, due } = this, verdict = all.verdictOf(instance);
    if (!verdict) return "";
    const over = all.end[instance] - all.deadline[instance];
    const outcome = {
      met: `met with ${spanText(-over)} to spare`,
      at_risk: `at risk, with only ${spanText(-over)} to spare`,
      late: `late by ${spanText(over)}`,
      unfinished: "never completed",
    };
    return `Deadline ${clock.moment(all.deadline[instance], due)}: ${outcome[verdict]}`;
  }

  what(segment) {
    return capitalised(this.all.names.sentences[this.all.segments.words[segment]]);
  }

  when(segment) {
    return this.clock.stretch(this.all.segments.begin[segment], this.all.endOf(segment), this.due);
  }
}

class Story {
  /** `onFollow` is told of each instance that the reader reaches by a link. */
  constructor(panel, all, clock, onFollow) {
    Object.assign(this, { panel, all, clock, onFollow });
  }

  /** `trail` holds the instances that led here, the last one last. */
  tell(instance, trail = []) {
    const { all } = this, words = new Words(all, this.clock, instance), segments = all.segmentsOf(instance);
    const link = (role, other) => this.link(role, other, words.due, [...trail, instance]);
    const lines = segments.slice(-MOST_SEGMENTS_TOLD).map((segment) => {
      const look = all.look(segment), { length, role, holder } = all.segments;
      return element(
        "li",
        {},
        isMark(look, length[segment]) ? markSwatch(look.mark) : barSwatch(look),
        element("div", {}, words.what(segment)),
        element("div", { className: "note" }, words.when(segment)),
        link(all.names.roles[role[segment]], holder[segment]),
      );
    });
    const note = (text) => element("p", { className: "note" }, text);
    const goBack = () => this.follow(trail.at(-1), trail.slice(0, -1));
    this.panel.replaceChildren(
      trail.length ? element("button", { className: "link back", onclick: goBack }, `← ${all.name(trail.at(-1))}`) : "",
      element("h3", {}, all.name(instance)),
      element("p", {}, words.outcome()),
      element("p", { className: all.verdictOf(instance) ?? "" }, words.deadline()),
      link(all.isStep[instance] ? "a step of" : "started by a check on", all.starter[instance]),
      instance < all.drawn.length ? "" : note("This instance is not on the chart."),
      lines.length < segments.length ? note(`The last ${lines.length} of ${figure(segments.length)} stretches:`) : "",
      element("ol", {}, ...lines),
    );
    this.panel.scrollTop = 0;
  }

  link(role, other, beside, trail) {
    if (Number.isNaN(other)) return "";
    if (other < 0) return element("div", {}, `${capitalised(role)} an instance that is not on this page`);
    const label = `${this.all.name(other)} (${this.clock.moment(this.all.due[other], beside)})`;
    const button = element("button", { className: "link", onclick: () => this.follow(other, trail) }, label);
    return element("div", {}, `${capitalised(role)} `, button);
  }

  follow(instance, trail) {
    this.tell(instance, trail);
    this.onFollow(instance);
  }
}
