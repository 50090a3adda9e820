//! Forms that the corpus lacks, as LLVM 22 spells them.

use super::Chip::{self, *};
use super::disassemble;

#[rustfmt::skip]
const SPELT: &[(Chip, &str, &str)] = &[
    (Gfx90a, "D3EE8000 04020500", "v_mfma_f64_16x16x4f64 a[0:7], v[0:1], v[2:3], a[0:7]"),
    (Gfx90a, "DD359FF8 017F0402", "global_atomic_add_f32 v1, v[2:3], v4, off offset:-8 glc"),
    (Gfx90a, "020004FA FF191101", "v_add_f32_dpp v0, -v1, v2 row_shr:1 row_mask:0xf bank_mask:0xf bound_ctrl:1"),
    (Gfx90a, "DA6E0902 00000003", "ds_read2_b32 a[0:1], v3 offset0:2 offset1:9"),
    (Gfx950, "D3AC0800 10020501 D3AD8A00 84021504", "v_mfma_scale_f32_16x16x128_f8f6f4 a[0:3], v[4:9], v[10:13], a[0:3], v1, v2 op_sel:[1,0,0] op_sel_hi:[0,1,0] cbsz:2 blgp:4"),
    (Gfx950, "7E0016F9 00050601", "v_cvt_f32_f16_sdwa v0, v1 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:WORD_1"),
    (Gfx950, "E0535010 02020005", "buffer_load_dword v5, s[8:11], s2 offen offset:16 sc0 nt lds"),
    (Gfx950, "D87A401F 00000001", "ds_swizzle_b32 v0, v1 offset:swizzle(SWAP,16)"),
    (Gfx950, "BF8C4174", "s_waitcnt vmcnt(20) lgkmcnt(1)"),
    (Gfx1030, "D54B8100 200DFF01 40490FDB", "v_fma_f32 v0, -|v1|, 0x40490fdb, s3 clamp"),
    (Gfx1030, "F4090100 04000010", "s_load_dwordx4 s[4:7], s[0:1], s2 offset:0x10 glc"),
    (Gfx1100, "CA0800FF 01020601 00001234", "v_dual_mov_b32 v1, 0x1234 :: v_dual_add_f32 v2, s1, v3"),
    (Gfx1100, "CC0E4000 4C0E0501", "v_pk_fma_f16 v0, v1, v2, v3 op_sel_hi:[1,0,1] neg_lo:[0,1,0]"),
    (Gfx1100, "DC504FFF 007C0002", "flat_load_b32 v0, v[2:3] offset:4095 glc"),
    (Gfx1200, "EE074000 011C0000 FFFFF001", "global_store_b128 v1, v[2:5], s[0:1] offset:-16 th:TH_STORE_NT scope:SCOPE_SYS"),
    (Gfx1200, "D5030100 000204E9 05397701", "v_add_f32_e64_dpp v0, |v1|, v2 dpp8:[7,6,5,4,3,2,1,0]"),
    (Gfx1200, "BF88FF9C", "s_wait_alu depctr_sa_sdst(0) depctr_va_vcc(0)"),
    // These have no printer, or no meaning.
    (Gfx1030, "F0800F0A 00400004 00000506", "image_sample ; 0xf0800f0a 0x00400004 0x00000506"),
    (Gfx942, "DDFC0000 00000000", ".long 0xddfc0000, 0x00000000"),
    // A source that it does not read announces no further word.
    (Gfx1100, "7E0000FA", "v_nop"),
];

#[test]
fn sizes_and_texts_are_exact_and_a_cut_instruction_is_none() {
    for &(chip, words, text) in SPELT {
        let code: Vec<u8> =
            words.split(' ').flat_map(|word| u32::from_str_radix(word, 16).unwrap().to_le_bytes()).collect();
        let instruction = disassemble(chip, &[&code[..], &[0; 8]].concat()).unwrap();
        assert_eq!((instruction.size, &*instruction.text), (code.len(), text));
        assert!(disassemble(chip, &code[..code.len() - 1]).is_none(), "{text}");
    }
}

#[test]
fn any_bytes_have_a_size_and_a_text() {
    let mut random = fastrand::Rng::with_seed(7);
    for chip in [Gfx90a, Gfx942, Gfx950, Gfx1010, Gfx1030, Gfx1100, Gfx1200] {
        for _ in 0..5000 {
            let instruction = disassemble(chip, &[(); 20].map(|()| random.u8(..))).unwrap();
            assert!(matches!(instruction.size, 4 | 8 | 12 | 16 | 20) && !instruction.text.is_empty());
        }
    }
}
