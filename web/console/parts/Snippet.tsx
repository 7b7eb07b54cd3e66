import { ActionIcon, Alert, Stack } from "@mantine/core";
import { useClipboard } from "@mantine/hooks";
import { Check, Copy } from "lucide-react";
import { t } from "../language";

/** Text to copy. Browsers have no clipboard on plain HTTP, so a click also selects all of it. */
export function Snippet({ children }: { children: string }) {
  const { copy, copied } = useClipboard();
  return (
    <div className="snippet">
      <pre>{children}</pre>
      {isSecureContext && (
        <ActionIcon variant="subtle" color="gray" aria-label={t("Copy")} onClick={() => copy(children)}>
          {copied ? <Check size={15} /> : <Copy size={15} />}
        </ActionIcon>
      )}
    </div>
  );
}

export function Secret({ children }: { children: string }) {
  return (
    <Stack gap="xs">
      <Alert color="yellow">{t("Copy this secret now. It is not shown again.")}</Alert>
      <Snippet>{children}</Snippet>
    </Stack>
  );
}
