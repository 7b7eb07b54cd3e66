import { useElementSize, useMergedRef } from "@mantine/hooks";
import { useEffect, useEffectEvent, useRef } from "react";
import uPlot from "uplot";
import { zone } from "../language/times";
import { language, theme } from "../shell/preferences";
import { type Chart, dataOf, optionsOf } from "./plot";

export function TimeChart(chart: Chart & { label: string; height?: number }) {
  const { label, height = 240 } = chart;
  const box = useRef<HTMLDivElement>(null);
  const { ref: measure, width } = useElementSize();
  const plot = useRef<uPlot>(undefined);
  const latest = useRef(chart);
  // uPlot takes new data and a new size; anything else needs a new plot.
  const shape = [theme.use(), language.use(), zone.use(), ...chart.series.map((series) => series.label)].join("\n");
  const create = useEffectEvent((_shape: string, target: HTMLElement) => {
    const options = optionsOf(() => latest.current);
    return new uPlot({ ...options, width: target.clientWidth, height }, dataOf(chart), target);
  });

  useEffect(() => {
    latest.current = chart;
  });
  useEffect(() => {
    const created = box.current ? create(shape, box.current) : undefined;
    plot.current = created;
    return () => created?.destroy();
  }, [shape]);
  useEffect(() => {
    if (width > 0) plot.current?.setSize({ width, height });
  }, [width, height]);
  useEffect(() => plot.current?.setData(dataOf(chart)));

  return <div ref={useMergedRef(box, measure)} className="chart" role="img" aria-label={label} />;
}
