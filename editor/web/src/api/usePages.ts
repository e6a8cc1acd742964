import { keepPreviousData, type QueryKey, useInfiniteQuery } from "@tanstack/react-query";
import { useCallback, useMemo } from "react";

interface List<Item> {
  items: Item[];
  total: number;
  next: string;
}

const refreshedPages = 3;

/** A list that the server pages. Hand `more` to a Table's onEnd; `last` is the newest page's whole answer. */
export function usePages<Page extends List<unknown>>(
  queryKey: QueryKey,
  fetchPage: (cursor: string | undefined) => Promise<Page>,
  refreshMilliseconds?: number,
) {
  const { data, error, isPending, isFetching, isPlaceholderData, hasNextPage, fetchNextPage } = useInfiniteQuery({
    queryKey,
    queryFn: ({ pageParam }) => fetchPage(pageParam || undefined),
    initialPageParam: "",
    getNextPageParam: (page) => page.next || undefined,
    placeholderData: keepPreviousData,
    refetchOnWindowFocus: ({ state }) => (state.data?.pages.length ?? 0) <= refreshedPages,
    // A refresh reads every page again, so it stops for someone who has scrolled far.
    refetchInterval: ({ state }) => (state.data?.pages.length ?? 0) <= refreshedPages && refreshMilliseconds,
  });
  const items = useMemo(() => (data?.pages.flatMap((page) => page.items) ?? []) as Page["items"], [data]);
  const more = useCallback(() => {
    if (hasNextPage && !isFetching && !error) void fetchNextPage();
  }, [hasNextPage, isFetching, error, fetchNextPage]);
  // A search counts as it goes, so the newest page knows the total best.
  const last = data?.pages.at(-1);
  return { items, total: last?.total ?? 0, last, error, isPending, isFetching, isPlaceholderData, more };
}
