import { Alert, Button, Skeleton, Stack } from "@mantine/core";
import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, Waves } from "lucide-react";
import type { ReactNode } from "react";
import { detailsOf, Problem } from "../api/problem";
import { t } from "../language";

export function Loading() {
  return (
    <Stack gap="xs" role="status" aria-busy aria-label={t("Loading")} py="xs">
      <Skeleton height={18} width="40%" />
      <Skeleton height={18} />
      <Skeleton height={18} width="75%" />
    </Stack>
  );
}

export function Empty({ children }: { children: ReactNode }) {
  return (
    <div className="empty">
      <Waves size={22} />
      <div>{children}</div>
    </div>
  );
}

export function Failure({ error, title, retry }: { error: Error; title?: string; retry?: () => void }) {
  const unreachable = !(error instanceof Problem) && error instanceof TypeError;
  const details = detailsOf(error).filter(({ message }) => message !== error.message);
  return (
    <Alert color="red" icon={<CircleAlert size={18} />} title={title} mb="xs">
      {unreachable ? t("The daemon cannot be reached.") : error.message}
      {details.map(({ location, message }) => (
        <div key={`${location} ${message}`}>{message}</div>
      ))}
      {retry && (
        <Button variant="default" size="compact-xs" ml="sm" onClick={retry}>
          {t("Try again")}
        </Button>
      )}
    </Alert>
  );
}

/** Shows a reply once it is there. When a refresh fails, the last reply stays, marked as old. */
export function Loaded<T>({ query, children }: { query: UseQueryResult<T>; children: (data: T) => ReactNode }) {
  const { data, error, refetch } = query;
  const title = data === undefined ? t("This could not be loaded") : t("What is shown here is out of date");
  return (
    <>
      {error && <Failure error={error} title={title} retry={() => void refetch()} />}
      {data === undefined ? !error && <Loading /> : children(data)}
    </>
  );
}
