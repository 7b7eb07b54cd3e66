import { structuredPatch } from "diff";
import { useMemo } from "react";
import { t } from "../../language";
import { Empty } from "../../parts/states";

function linesOf(before: string, after: string) {
  const patch = structuredPatch("", "", before, after, "", "", { context: 3, timeout: 2000 });
  return patch?.hunks.flatMap((hunk, index) => {
    let [old, now] = [hunk.oldStart, hunk.newStart];
    const lines = hunk.lines.filter((line) => !line.startsWith("\\"));
    return lines.map((line, i) => ({
      sign: line.charAt(0),
      text: line.slice(1),
      old: line.startsWith("+") ? "" : old++,
      now: line.startsWith("-") ? "" : now++,
      afterGap: index > 0 && i === 0,
    }));
  });
}

export function Diff({ before, after }: { before: string; after: string }) {
  const lines = useMemo(() => linesOf(before, after), [before, after]);
  if (!lines?.length)
    return <Empty>{lines ? t("The two are the same.") : t("The two differ too much to compare.")}</Empty>;
  return (
    <div className="diff">
      {lines.map(({ sign, text, old, now, afterGap }) => (
        <div key={`${old} ${now}`} data-sign={sign} data-gap={afterGap || undefined}>
          <span>{old}</span>
          <span>{now}</span>
          <code>{`${sign} ${text}`}</code>
        </div>
      ))}
    </div>
  );
}
