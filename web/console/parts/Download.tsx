import { Button } from "@mantine/core";
import { Download as Icon } from "lucide-react";

export function Download({ href, name, children }: { href: string; name: string; children: string }) {
  return (
    <Button component="a" href={href} download={name} variant="default" size="xs" leftSection={<Icon size={14} />}>
      {children}
    </Button>
  );
}
