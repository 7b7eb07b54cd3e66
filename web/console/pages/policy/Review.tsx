import { Alert, Stack } from "@mantine/core";
import { t } from "../../language";
import { Loaded } from "../../parts/states";
import { LimitChanges } from "../routes/limits";
import { Diff } from "./Diff";
import { useCheck } from "./source";

/** What putting a text in force would change: its lines, and the limits that hold now. */
export function Review({ before, after }: { before: string; after: string }) {
  return (
    <Stack gap="sm">
      <Diff before={before} after={after} />
      <Loaded query={useCheck(after)}>
        {({ valid, problems, warnings, limits }) => (
          <>
            {!valid && (
              <Alert color="red" title={t("The policy has problems")}>
                {problems.map(({ field, message }) => (
                  <div key={field + message}>
                    <code>{field}</code> {message}
                  </div>
                ))}
              </Alert>
            )}
            {warnings.map((warning) => (
              <Alert key={warning} color="yellow">
                {warning}
              </Alert>
            ))}
            {limits.length > 0 && <LimitChanges changes={limits} />}
          </>
        )}
      </Loaded>
    </Stack>
  );
}
