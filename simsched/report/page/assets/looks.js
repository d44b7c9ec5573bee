// How each kind of thing is drawn, as in the static charts. No two differ by colour alone.

const BLUE = "#0072B2", ORANGE = "#E69F00", GREEN = "#009E73", RED = "#D55E00", SKY = "#56B4E9", PURPLE = "#CC79A7";
const INK = "#1F2933", MUTED = "#5B6672", GREY = "#A9B2BC", FAINT = "#E1E5EA", STRIPE = "#F5F7F9";
const KEPT_HEAD = 8; // letters of a long name
const FONT = `12px ${getComputedStyle(document.documentElement).fontFamily}`;

// Outlines, in a box from -4 to 4 each way.
const CROSS = "M-4-4 4 4M4-4-4 4", RING = "M-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0", SQUARE = "M-3-3h6v6h-6z";
const DIAMOND = "M0-4 4 0 0 4-4 0z";

/** A ground with lines over it, which repeat every six pixels. */
function hatched(ground, colour, lines) {
  const pen = new OffscreenCanvas(6, 6).getContext("2d");
  Object.assign(pen, { fillStyle: ground, strokeStyle: colour, lineWidth: 1.2 });
  pen.fillRect(0, 0, 6, 6);
  pen.stroke(new Path2D(lines));
  return pen.createPattern(pen.canvas, "repeat");
}

const mark = (outline, stroke, fill) => ({ outline: new Path2D(outline), stroke, fill });
const wait = (ground, colour, lines, height) => ({ colour, hatch: hatched(ground, colour, lines), height, waits: true });

// By the names in segments.py. `height` is a share of the lane's, and `mark` stands for a segment with no length.
const LOOKS = {
  "running": { colour: BLUE, height: 1 },
  "failed": { colour: RED, hatch: hatched(RED, "white", "M0 6 6 0"), height: 1, mark: mark(CROSS, RED) },
  "killed": { colour: INK, hatch: hatched(INK, "white", "M3 0v6"), height: 1, mark: mark(SQUARE, INK, INK) },
  "waiting for upstream": { colour: GREY, height: 0.2, waits: true },
  "waiting for a slot": wait("#F8D488", ORANGE, "M0 6 6 0", 0.6),
  "waiting under max_parallel": wait("#D5F0E7", GREEN, "M0 6 6 0M0 0 6 6", 0.6),
  "waiting for a sync": wait("#C4E4F8", SKY, "M0 0 6 6", 0.6),
  "held back": wait("#F3E0EB", PURPLE, "M3 0v6", 0.6),
  "waiting to retry": wait("#FBE9DC", RED, "M2 3h2", 0.45),
  "suspended": { ...wait("white", PURPLE, "M3 0v6M0 3h6", 0.6), waits: false, mark: mark("M-2-4v8M2-4v8", PURPLE) },
  "dry run": { mark: mark(RING, BLUE, "white") },
  "inactive": { mark: mark(SQUARE, MUTED, "white") },
  "skipped": { mark: mark("M-3-4 4 0-3 4z", MUTED, "white") },
  "missed": { mark: mark(`${RING}M-2.5 2.5 2.5-2.5`, RED, "white") },
  "blocked": { mark: mark("M-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0M-3 0h6", "white", INK) },
  "marked as succeeded": { mark: mark("M-4 0-1 3 4-4", GREEN) },
};
const DUE = mark("M-2-2h4L0 1.5z", INK, INK);
const MISSED_DEADLINE = mark("M0-5.5 5.5 0 0 5.5-5.5 0z", INK, RED);
const DEADLINES = {
  met: mark(DIAMOND, GREEN, "white"),
  at_risk: mark("M0-5 3 0 0 5-3 0z", INK, ORANGE),
  late: MISSED_DEADLINE,
  unfinished: MISSED_DEADLINE,
};

function drawMark(pen, { outline, stroke, fill }, x, y, scale = 1) {
  pen.save();
  pen.transform(scale, 0, 0, scale, x, y);
  Object.assign(pen, { strokeStyle: stroke, fillStyle: fill, lineWidth: 1.3 });
  if (fill) pen.fill(outline);
  pen.stroke(outline);
  pen.restore();
}

/** At least a pixel each way, so that nothing vanishes; and with a gap after it, if it can spare one. */
function drawBar(pen, look, left, right, middle, lane) {
  const width = right - left, height = Math.max(lane * look.height, 1);
  pen.fillStyle = (width > 4 && look.hatch) || look.colour;
  pen.fillRect(left, middle - height / 2, Math.max(width - (width > 4 && !look.waits ? 0.7 : 0), 1), height);
}

function drawOutage(pen, left, right, height) {
  pen.fillStyle = "#1F293322";
  pen.fillRect(left, 0, Math.max(right - left, 1), height);
}

const STOP_DOTS = hatched("#FCF6EA", "#D9C49A", "M2.4 3h1.2");

function drawStop(pen, left, right, top, height) {
  pen.fillStyle = STOP_DOTS;
  pen.fillRect(left, top, Math.max(right - left, 1), height);
}

function drawLine(pen, colour, dashes, ...points) {
  pen.save();
  pen.strokeStyle = colour;
  pen.setLineDash(dashes);
  pen.beginPath();
  for (const [x, y] of points) pen.lineTo(x, y);
  pen.stroke();
  pen.restore();
}

const drawTurnaround = (pen, x, height) => drawLine(pen, MUTED, [6, 3], [x, 0], [x, height]);

/** Give a canvas its size in CSS pixels, sharp on any screen, and return its cleared context. */
function penFor(canvas, width, height) {
  Object.assign(canvas, { width: Math.round(width * devicePixelRatio), height: Math.round(height * devicePixelRatio) });
  Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
  const pen = Object.assign(canvas.getContext("2d"), { font: FONT, textBaseline: "middle" });
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

/** A small picture for the legend, 22 by 14. */
function swatch(draw) {
  const canvas = element("canvas");
  draw(penFor(canvas, 22, 14));
  return canvas;
}

const markSwatch = (one) => swatch((pen) => drawMark(pen, one, 11, 6));
const barSwatch = (look) => swatch((pen) => drawBar(pen, look, 0, 22, 7, 12));
const isMark = (look, length) => length === 0 && look.mark !== undefined;

/** Text cut in the middle to fit a width, since long names tend to differ at both ends. */
function fitted(pen, text, width) {
  const letters = [...text];
  let kept = letters.length;
  while (kept > 2 && pen.measureText(text).width > width) {
    kept = Math.min(kept - 1, Math.ceil((kept * width) / pen.measureText(text).width));
    text = [...letters.slice(0, kept >> 1), "…", ...letters.slice(letters.length - (kept + 1 >> 1))].join("");
  }
  return text;
}

/** Each text fitted to its width. Those that would then read alike lose, instead, most of the beginning that they share. */
function fittedApart(pen, texts, widths) {
  const shown = texts.map((text, k) => fitted(pen, text, widths[k]));
  for (let round = 0; round < 3; round++) {
    const alike = new Map();
    shown.forEach((text, k) => (alike.get(text) ?? alike.set(text, []).get(text)).push(k));
    for (const group of alike.values()) {
      const names = [...new Set(group.map((k) => texts[k]))].map((text) => [...text]);
      const shared = names[0].findIndex((letter, at) => names.some((name) => name[at] !== letter));
      for (const k of shared > KEPT_HEAD ? group : []) {
        const letters = [...texts[k]];
        letters.splice(KEPT_HEAD, shared - KEPT_HEAD, "…");
        shown[k] = fitted(pen, letters.join(""), widths[k]);
      }
    }
  }
  return shown;
}
