import { Refusal } from "@/api/client";
import { defineMessages } from "./messages";

const t = defineMessages(
  {
    unreachable: "The server did not answer. Check the connection, and try again.",
    refused: "The server refused this.",
    codes: {
      version_changed: "Someone else has changed this. Look at it again before you act.",
      role_required: "Your role does not allow this.",
      invalid_field: "Something that you entered is not valid.",
      invalid_token: "This token is unknown or revoked.",
      wrong_password: "The user or the password is wrong.",
      too_many_attempts: "Too many wrong passwords. Wait a minute, and try again.",
      overloaded: "The server is busy. Try again.",
      unavailable: "The server cannot do this just now. Try again.",
    },
  },
  {
    unreachable: "服务器没有响应。请检查网络后重试。",
    refused: "服务器拒绝了此请求。",
    codes: {
      version_changed: "此内容已被他人修改，请重新查看后再操作。",
      role_required: "您的角色无权执行此操作。",
      invalid_field: "输入的内容有误。",
      invalid_token: "令牌无效或已被吊销。",
      wrong_password: "用户名或密码错误。",
      too_many_attempts: "密码错误次数过多，请一分钟后重试。",
      overloaded: "服务器繁忙，请重试。",
      unavailable: "服务暂时不可用，请重试。",
    },
  },
);

/** Words a failure in the user's language, by its code. The server's own detail follows where it says more. */
export function explain(error: unknown, ownCodes: Record<string, string> = {}): { summary: string; detail?: string } {
  if (typeof error === "string") return { summary: error };
  if (!(error instanceof Refusal)) return { summary: t.unreachable };
  const { code, detail } = error.problem;
  const known = { ...t.codes, ...ownCodes }[code];
  return { summary: known ?? t.refused, detail: !known || code === "invalid_field" || code === "unavailable" ? detail : undefined };
}

/** Returns what the server finds wrong with one field of a request. */
export const faultIn = (error: unknown, field: string) =>
  error instanceof Refusal ? error.problem.errors?.find((fault) => fault.field === field)?.detail : undefined;
