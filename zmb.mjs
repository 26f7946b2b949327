import {orders} from './bench/ingest/tables.mjs';
import {RowWriter} from './libs/formats/dist/avro/row-writer.js';
import {ByteWriter,putVarint32,putVarint64,copyViewed} from '@millrace/core';
const bs=[orders.batch(0),orders.batch(10000)]; const types=bs[0].columns.map(c=>c.type);
const w=new RowWriter(types); const out=new ByteWriter(4<<20); const N=10000;
function rowwise({columns}){let at=0;for(let r=0;r<N;r++)at=w.write(columns,r,out,at);}
const cur=new Int32Array(256);
function ints({valid,words},s,n,b){for(let i=0;i<n;i++){let at=cur[i];if(valid[s+i]===0)b[at++]=0;else{b[at]=2;at=putVarint32(b,at+1,words[s+i])}cur[i]=at}}
function longs({valid,words},s,n,b){for(let i=0;i<n;i++){let at=cur[i];const r=s+i;if(valid[r]===0)b[at++]=0;else{b[at]=2;at=putVarint64(b,at+1,words[r*2],words[r*2+1])}cur[i]=at}}
function strs({valid,words,heap},s,n,b,v){const src=heap.viewed;for(let i=0;i<n;i++){let at=cur[i];const r=s+i;if(valid[r]===0)b[at++]=0;else{b[at]=2;const x=words[r],y=words[r+1];at=copyViewed(src,x,y,v,putVarint32(b,at+1,y-x))}cur[i]=at}}
function colwise({columns}){const b=out.bytes,v=out.viewed;for(let s=0;s<N;s+=128){const n=Math.min(128,N-s);for(let i=0;i<n;i++)cur[i]=(s+i)*230;for(const c of columns){if(c.width===0)strs(c,s,n,b,v);else if(c.width===1)ints(c,s,n,b);else longs(c,s,n,b)}}}
for(let k=0;k<3;k++)for(const f of [rowwise,colwise]){const t=process.cpuUsage();for(let i=0;i<100;i++)f(bs[i&1]);const d=process.cpuUsage(t);console.log(f.name,((d.user+d.system)/1000).toFixed(0),'ns/row')}
