import { queryOptions } from "@tanstack/react-query";
import { api, body } from "../../api/client";

export const providerQuery = queryOptions({ queryKey: ["ai-provider"], queryFn: () => body(api.GET("/api/settings/ai")) });
