import { useState } from "react";

interface HeatMapProps {
  label: string;
  columns: string[];
  /** A missing value is drawn as a gap. */
  rows: { title: string; values: (number | undefined)[] }[];
  most: number;
  format: (value: number) => string;
}

const shade = (share: number) =>
  `color-mix(in oklab, var(--heat-most) ${Math.round(100 * Math.min(share, 1))}%, var(--heat-least))`;

export function HeatMap({ label, columns, rows, most, format }: HeatMapProps) {
  const [pointed, setPointed] = useState("");
  const span = Math.ceil(columns.length / 8);
  return (
    <div>
      <div className="rows">
        <table className="heat-map" aria-label={label} onMouseLeave={() => setPointed("")}>
          <thead>
            <tr>
              <td />
              {columns.map(
                (title, i) =>
                  i % span === 0 && (
                    <th key={title} scope="col" colSpan={Math.min(span, columns.length - i)}>
                      {title}
                    </th>
                  ),
              )}
            </tr>
          </thead>
          <tbody>
            {rows.map(({ title, values }) => (
              <tr key={title}>
                <th scope="row">{title}</th>
                {columns.map((column, i) => {
                  const value = values[i];
                  if (value === undefined) return <td key={column} />;
                  const text = `${title} ${column} · ${format(value)}`;
                  const background = shade(value / (most || 1));
                  return (
                    <td key={column} aria-label={text} style={{ background }} onMouseEnter={() => setPointed(text)} />
                  );
                })}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <div className="heat-scale">
        <span>{pointed}</span>
        {format(0)} <i /> {format(most)}
      </div>
    </div>
  );
}
