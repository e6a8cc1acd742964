import { keepPreviousData, type QueryKey, useInfiniteQuery } from "@tanstack/react-query";
import { useCallback, useMemo } from "react";

interface List<Item> {
  items: Item[];
  total: number;
  next: string;
}

/** A list that the server pages. Hand `more` to a Table's onEnd; `last` is the newest page's whole answer. */
export function usePages<Page extends List<unknown>>(
  queryKey: QueryKey,
  fetchPage: (cursor: string | undefined) => Promise<Page>,
  refreshMilliseconds?: number,
) {
  const { data, error, isPending, isFetching, hasNextPage, fetchNextPage } = useInfiniteQuery({
    queryKey,
    queryFn: ({ pageParam }) => fetchPage(pageParam || undefined),
    initialPageParam: "",
    getNextPageParam: (page) => page.next || undefined,
    placeholderData: keepPreviousData,
    // A refresh reads every page again, so it stops for someone who has scrolled far.
    refetchInterval: ({ state }) => (state.data?.pages.length ?? 0) <= 3 && refreshMilliseconds,
  });
  const items = useMemo(() => (data?.pages.flatMap((page) => page.items) ?? []) as Page["items"], [data]);
  const more = useCallback(() => {
    if (hasNextPage && !isFetching && !error) void fetchNextPage();
  }, [hasNextPage, isFetching, error, fetchNextPage]);
  return { items, total: data?.pages[0]?.total ?? 0, last: data?.pages.at(-1), error, isPending, more };
}
