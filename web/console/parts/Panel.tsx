import { Group, Text, Title } from "@mantine/core";
import type { ReactNode } from "react";

interface PanelProps {
  title?: ReactNode;
  about?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Panel({ title, about, actions, children }: PanelProps) {
  return (
    <section className="panel">
      {(title || actions) && (
        <Group justify="space-between" gap="xs" mb="sm">
          <div>
            {title && <Title order={2}>{title}</Title>}
            <Text component="div" c="dimmed" size="xs">
              {about}
            </Text>
          </div>
          <Group gap="xs">{actions}</Group>
        </Group>
      )}
      {children}
    </section>
  );
}

/** Panels side by side, as far as the window has room. */
export function Columns({ children }: { children: ReactNode }) {
  return <div className="columns">{children}</div>;
}

/** Names and their values. A pair with no value is left out. */
export function Facts({ facts }: { facts: [string, ReactNode][] }) {
  return (
    <dl className="facts">
      {facts.map(
        ([name, value]) =>
          value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
