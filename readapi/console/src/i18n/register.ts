import { defineMessages } from "./messages";

/** Words of the pages that keep a register: of devices, users, rules or webhooks. */
export const words = defineMessages(
  {
    id: "ID",
    idHint: "Up to 64 letters, digits or . _ : -",
    search: "Search",
    noMatch: "Nothing matches",
    all: "All",
    create: "Create",
    created: "Created",
    edit: "Edit",
    retire: "Retire",
    revoke: "Revoke",
    actions: "Actions",
    type: "Type",
    time: "Time",
    shownOnce: "Copy it now. It is not shown again.",
    token: "Token",
    tokens: "Tokens",
    noTokens: "No tokens.",
    issueToken: "Issue a token",
    issued: (when: string) => `Issued ${when}`,
    revokeToken: "Revoke token",
    revokeTokenNote: "Whatever uses this token is shut out at once.",
    tooManyTokens: "There are too many tokens. Revoke one first.",
  },
  {
    id: "编号",
    idHint: "最多 64 个字母、数字或 . _ : -",
    search: "搜索",
    noMatch: "没有匹配项",
    all: "全部",
    create: "创建",
    created: "创建时间",
    edit: "编辑",
    retire: "废止",
    revoke: "吊销",
    actions: "操作",
    type: "类型",
    time: "时间",
    shownOnce: "请立即复制，此后不再显示。",
    token: "令牌",
    tokens: "令牌",
    noTokens: "暂无令牌。",
    issueToken: "签发令牌",
    issued: (when) => `签发于 ${when}`,
    revokeToken: "吊销令牌",
    revokeTokenNote: "使用此令牌的程序将立即无法访问。",
    tooManyTokens: "令牌数量已达上限，请先吊销一个。",
  },
);

/** For an input's `pattern`. */
export const idPattern = String.raw`[A-Za-z0-9._:\-]{1,64}`;

/** Reads ids that are parted by spaces or commas, Chinese ones too. */
export const parseIds = (text: string) => [...new Set(text.split(/[\s,，、]+/).filter(Boolean))];
