import uPlot from "uplot";
import { t } from "../language";
import { brief } from "../language/numbers";
import { dateAndTime, dateOf, minuteOf, nameDate, secondOf, zone } from "../language/times";
import { theme } from "../shell/preferences";

export interface Series {
  label: string;
  hue: string;
  values: (number | null)[];
  /** Areas and bars stack. A band is filled down to its `floor`. */
  as: "area" | "bars" | "line" | "steps" | "limit" | "band";
  floor?: (number | null)[];
}

export interface Chart {
  /** In milliseconds. */
  times: number[];
  series: Series[];
  format: (value: number) => string;
}

const stacks = ({ as }: Series) => as === "area" || as === "bars";

// Stacked series are drawn tallest first, so that each lower one covers the foot of the one above it.
const inDrawingOrder = (series: Series[]) => [
  ...series.filter(stacks).reverse(),
  ...series.filter((one) => !stacks(one)),
];

const bandsOf = (series: Series[]) => inDrawingOrder(series).filter(({ as }) => as === "band");

export function dataOf({ times, series }: Chart): uPlot.AlignedData {
  const heightsOf = (one: Series) => {
    if (!stacks(one)) return one.values;
    const beneath = series.slice(0, series.indexOf(one)).filter(stacks);
    return one.values.map((value, i) => beneath.reduce((top, { values }) => top + (values[i] ?? 0), value ?? 0));
  };
  return [times, ...inDrawingOrder(series).map(heightsOf), ...bandsOf(series).map(({ floor }) => floor ?? [])];
}

const styled = (name: string) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();

const colourOf = (hue: string) => styled(`--mantine-color-${hue}-${theme.get() === "dark" ? 5 : 7}`);

function drawingOf({ as, hue }: Series): uPlot.Series {
  const stroke = () => colourOf(hue);
  const stepped = uPlot.paths.stepped?.({ align: 1 });
  // Opaque, or stacked colours would mix.
  const fill = () => `color-mix(in srgb, ${colourOf(hue)} ${as === "bars" ? 85 : 40}%, ${styled("--panel")})`;
  return {
    area: { stroke, fill, width: 1 },
    bars: { stroke, fill, width: 0, paths: uPlot.paths.bars?.({ size: [0.7, 48] }) },
    line: { stroke, width: 2 },
    steps: { stroke, width: 2, paths: stepped },
    limit: { stroke, width: 1.5, dash: [6, 4], paths: stepped },
    band: { stroke: () => `${colourOf(hue)}80`, width: 1, paths: stepped },
  }[as];
}

function timeTicks(_plot: uPlot, ticks: number[], _axis: number, _space: number, step: number) {
  return ticks.map((at) => {
    if (step < 60_000) return secondOf(at);
    return minuteOf(at) === "00:00" ? nameDate(dateOf(at), { month: "short", day: "numeric" }) : minuteOf(at);
  });
}

/** Leaves half a step at each end, or the first and last bars would be cut. */
function roomForBars(plot: uPlot, from: number, to: number): uPlot.Range.MinMax {
  const half = (to - from) / Math.max(plot.data[0].length - 1, 1) / 2 || 1_800_000;
  return [from - half, to + half];
}

export function optionsOf(current: () => Chart): Omit<uPlot.Options, "width" | "height"> {
  const drawn = inDrawingOrder(current().series);
  const bands = bandsOf(current().series);
  const axis = {
    stroke: () => styled("--quiet"),
    font: `11px ${styled("--mantine-font-family")}`,
    grid: { stroke: () => styled("--grid"), width: 1 },
    ticks: { show: false },
  };
  // The legend shows the value under the cursor, not its stacked height.
  const legendOf = (index: number) => (_plot: uPlot, _height: number, _series: number, at: number | null) => {
    const { series, format } = current();
    const one = inDrawingOrder(series)[index];
    const [value, floor] = [one?.values, one?.floor].map((values) => (at === null ? null : values?.[at]));
    if (value == null) return "";
    return floor == null ? format(value) : `${format(floor)} – ${format(value)}`;
  };
  return {
    ms: 1,
    padding: [8, 24, 0, 0],
    tzDate: (at) => uPlot.tzDate(new Date(at), zone.get()),
    cursor: { y: false, drag: { x: false }, points: { show: false } },
    legend: { markers: { width: 0, fill: (_plot, index) => colourOf(drawn[index - 1]?.hue ?? "gray") } },
    scales: {
      x: drawn.some(({ as }) => as === "bars") ? { range: roomForBars } : {},
      y: { range: (_plot, _least, most) => [0, most > 0 ? most * 1.1 : 1] },
    },
    axes: [
      { ...axis, size: 28, space: 80, values: timeTicks, grid: { show: false } },
      { ...axis, size: 48, values: (_plot, ticks) => ticks.map(brief) },
    ],
    series: [
      { label: t("Time"), class: "moment", value: (_plot, at) => (at === null ? "" : dateAndTime(at)) },
      ...drawn.map((one, i) => ({
        ...drawingOf(one),
        label: one.label,
        class: one.as,
        value: legendOf(i),
        points: { show: false },
      })),
      ...bands.map((band) => ({ ...drawingOf(band), class: "floor", points: { show: false } })),
    ],
    bands: bands.map((band, i) => ({
      series: [drawn.indexOf(band) + 1, drawn.length + i + 1],
      fill: () => `${colourOf(band.hue)}24`,
    })),
  };
}
