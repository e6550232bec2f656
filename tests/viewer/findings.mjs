export default function findings() {}
