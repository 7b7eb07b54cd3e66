import { Anchor, Group, Stack, Tabs, Text, Title } from "@mantine/core";
import { type ReactNode, useEffect } from "react";
import { go, link, place, useFilters } from "../shell/location";

interface PageProps {
  title: string;
  about?: ReactNode;
  parent?: { title: string; href: string };
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, about, parent, actions, children }: PageProps) {
  useEffect(() => {
    document.title = `${title} · Tideweir`;
  }, [title]);
  return (
    <Stack>
      <Group justify="space-between" align="flex-end" gap="sm">
        <div className="page-heading">
          {parent && (
            <Anchor href={parent.href} size="sm">
              ← {parent.title}
            </Anchor>
          )}
          <Title order={1}>{title}</Title>
          <Text component="div" c="dimmed" size="sm">
            {about}
          </Text>
        </div>
        <Group gap="xs">{actions}</Group>
      </Group>
      {children}
    </Stack>
  );
}

/** The first tab is the usual one. */
export function PageTabs({ tabs }: { tabs: Record<string, [title: string, content: ReactNode]> }) {
  const names = Object.keys(tabs);
  const { tab } = useFilters();
  const open = names.find((name) => name === tab) ?? names[0] ?? "";
  return (
    <Tabs value={open} onChange={(name) => go(link(place.get().page, { tab: name ?? undefined }))}>
      <Tabs.List>
        {names.map((name) => (
          <Tabs.Tab key={name} value={name}>
            {tabs[name]?.[0]}
          </Tabs.Tab>
        ))}
      </Tabs.List>
      <Tabs.Panel key={open} value={open} pt="md">
        <Stack>{tabs[open]?.[1]}</Stack>
      </Tabs.Panel>
    </Tabs>
  );
}
