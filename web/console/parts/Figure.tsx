import type { ReactNode } from "react";

interface FigureProps {
  title: string;
  value: ReactNode;
  note?: ReactNode;
  href?: string;
  alarming?: boolean;
}

export function Figure({ title, value, note, href, alarming }: FigureProps) {
  const Box = href ? "a" : "div";
  return (
    <Box className="panel figure" href={href} data-alarming={alarming || undefined}>
      <span>{title}</span>
      <strong>{value}</strong>
      <small>{note}</small>
    </Box>
  );
}

export function Figures({ children }: { children: ReactNode }) {
  return <div className="figures">{children}</div>;
}
