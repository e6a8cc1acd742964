import { useQuery } from "@tanstack/react-query";
import { ApiError } from "../../api/client";
import { Button } from "../../ui/Button";
import { ErrorNotice, Notice } from "../../ui/Notice";
import { TextPart } from "../records/parts";
import { objectText } from "./rows";
import type { SetKind } from "./setKinds";
import { readSet, type StoredSet } from "./sets";

interface SetConflictProps {
  kind: SetKind;
  id: string;
  onTake: (theirs: StoredSet) => void;
  /** Gets the ETag of the version that was shown, or none if the set is gone. */
  onOverwrite: (etag?: string) => void;
}

export function SetConflict({ kind, id, onTake, onOverwrite }: SetConflictProps) {
  const { data: theirs, error } = useQuery({
    queryKey: ["set-conflict", kind.collection, id],
    queryFn: () => readSet(kind, id),
    gcTime: 0,
  });
  if (error instanceof ApiError && error.failure.status === 404) {
    return (
      <Notice tone="bad" actions={<Button onClick={() => onOverwrite()}>Create it again</Button>}>
        Someone deleted this {kind.one} while you had it open. Your values are still below.
      </Notice>
    );
  }
  if (!theirs) return <ErrorNotice error={error} />;
  const choices = (
    <>
      <Button onClick={() => onTake(theirs)}>Take theirs</Button>
      <Button onClick={() => onOverwrite(theirs.etag)}>Overwrite with mine</Button>
    </>
  );
  return (
    <>
      <Notice tone="bad" actions={choices}>
        Someone changed this {kind.one} while you had it open. Your values are still below.
      </Notice>
      <TextPart title="Their values" text={objectText(theirs.rows)} />
    </>
  );
}
