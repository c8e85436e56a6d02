import { defineMessages } from "@/i18n/messages";

export const t = defineMessages(
  {
    title: "Choose your password",
    submit: "Save and sign in",
    tenant: (id: string) => `When you sign in, your tenant is ${id}.`,
    codes: { invitation_closed: "This invitation is wrong, used or expired. Ask an admin for a new one." },
  },
  {
    title: "设置您的密码",
    submit: "保存并登录",
    tenant: (id) => `登录时，租户请填写 ${id}。`,
    codes: { invitation_closed: "邀请无效、已使用或已过期，请向管理员索取新的邀请。" },
  },
);
