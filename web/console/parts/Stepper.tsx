import { ActionIcon, Group } from "@mantine/core";
import { ChevronLeft, ChevronRight } from "lucide-react";
import type { ReactNode } from "react";
import { t } from "../language";

/** Moves a day, a week or a month back or forward. */
export function Stepper({ onStep, children }: { onStep: (by: number) => void; children: ReactNode }) {
  return (
    <Group gap="xs" wrap="nowrap">
      <ActionIcon variant="default" size={30} aria-label={t("Earlier")} onClick={() => onStep(-1)}>
        <ChevronLeft size={16} />
      </ActionIcon>
      {children}
      <ActionIcon variant="default" size={30} aria-label={t("Later")} onClick={() => onStep(1)}>
        <ChevronRight size={16} />
      </ActionIcon>
    </Group>
  );
}
