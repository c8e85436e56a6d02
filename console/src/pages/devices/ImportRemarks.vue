<script setup lang="ts">
import { reword } from "@/i18n/remarks";

defineProps<{ remarks: string[] }>();
</script>

<template>
  <ul v-if="remarks.length" class="note remarks" data-tone="warning" tabindex="0">
    <li v-for="(remark, i) in remarks" :key="i">{{ reword(remark) }}</li>
  </ul>
</template>

<style scoped>
.remarks {
  max-height: 14rem;
  overflow-y: auto;
}
</style>
