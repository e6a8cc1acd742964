import { useMutation } from "@tanstack/react-query";
import { ListChecks } from "lucide-react";
import { useLocation } from "wouter";
import { api, body } from "../../api/client";
import { Button } from "../../ui/Button";

/** Adds a dead letter to its flow's tests, and opens those. */
export function SaveAsTest({ id }: { id: string }) {
  const [, navigate] = useLocation();
  const saving = useMutation({
    mutationFn: () => body(api.POST("/api/deadletters/{id}/test", { params: { path: { id } } })),
    onSuccess: ({ flow }) => navigate(`/flows/${flow}?tests=1`),
  });
  return (
    <Button needs="subscriptions.edit" icon={ListChecks} busy={saving.isPending} onClick={() => saving.mutate()}>
      Save as test
    </Button>
  );
}
