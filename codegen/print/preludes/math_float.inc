// Constants and polynomials, printed by tests/math/fit.py.
#define $pi 3.14159274f
#define $two_over_pi 0.636619747f
#define $ln2 0.693147182f
#define $log2_e 1.44269502f
#define $log2_e_fine 0.442695051f
#define $log10_e_fine -0.0657055154f
#define $twelfth 0.0833333358f
#define $twelfth_low -2.48352694e-09f
#define $ln2_high 0.693145752f
#define $ln2_low 1.42860677e-06f
#define $log10_2_high 0.301025391f
#define $log10_2_low 4.60503861e-06f
#define $right_angle_1 1.57079625f
#define $right_angle_2 7.54978942e-08f
#define $right_angle_3 5.39030253e-15f
#define $short_angle_1 1.57031250f
#define $short_angle_2 0.000483751297f
#define $short_angle_3 7.54953362e-08f
#define $short_angle_4 2.56334407e-12f
#define $erf_end 4.00000000f
#define $erfc_end 10.2500000f
#define $erf_step 0.125000000f
#define $erfc_centre 2.00000000f

// e^x = 1 + x P(x), with a relative error of 1.6 * 2^-24.
MDH_MATH $vector $exp_fit($vector x) {
  $vector p = $all(0.00828990806f);
  p = $mad(p, x, $all(0.0418993868f));
  p = $mad(p, x, $all(0.166676521f));
  p = $mad(p, x, $all(0.499991387f));
  p = $mad(p, x, $all(0.999999702f));
  return p;
}

// 2^x = 1 + x P(x), with a relative error of 1.7 * 2^-24.
MDH_MATH $vector $exp2_fit($vector x) {
  $vector p = $all(0.00132838404f);
  p = $mad(p, x, $all(0.00967132300f));
  p = $mad(p, x, $all(0.0555067845f));
  p = $mad(p, x, $all(0.240222469f));
  p = $mad(p, x, $all(0.693147004f));
  return p;
}

// e^x - 1 = x + x^2 P(x), with a relative error of 0.27 * 2^-24.
MDH_MATH $vector $expm1_fit($vector x) {
  $vector p = $all(0.00138818985f);
  p = $mad(p, x, $all(0.00836621225f));
  p = $mad(p, x, $all(0.0416673012f));
  p = $mad(p, x, $all(0.166665480f));
  p = $mad(p, x, $all(0.499999970f));
  return p;
}

// 2^x - 1 = x P(x), with a relative error of 0.31 * 2^-24.
MDH_MATH $vector $exp2m1_fit($vector x) {
  $vector p = $all(0.000152317589f);
  p = $mad(p, x, $all(0.00133825070f));
  p = $mad(p, x, $all(0.00961892121f));
  p = $mad(p, x, $all(0.0555037819f));
  p = $mad(p, x, $all(0.240226433f));
  p = $mad(p, x, $all(0.693147182f));
  return p;
}

// ln(1 + x) = x + x^2 P(x), with a relative error of 0.57 * 2^-24.
MDH_MATH $vector $log_fit($vector x) {
  $vector p = $all(0.0541313253f);
  p = $mad(p, x, $all(-0.120672315f));
  p = $mad(p, x, $all(0.149838760f));
  p = $mad(p, x, $all(-0.168228164f));
  p = $mad(p, x, $all(0.199770808f));
  p = $mad(p, x, $all(-0.249934435f));
  p = $mad(p, x, $all(0.333335489f));
  p = $mad(p, x, $all(-0.500000596f));
  return p;
}

// 2 atanh(s / 2) = s + s^3 / 12 + s^5 P(s^2), with a relative error of 0.00067 * 2^-24.
MDH_MATH $vector $atanh_fit($vector x) {
  $vector p = $all(0.000466187048f);
  p = $mad(p, x, $all(0.00222858205f));
  p = $mad(p, x, $all(0.0125001213f));
  return p;
}

// sin x = x + x^3 P(x^2), with a relative error of 0.081 * 2^-24.
MDH_MATH $vector $sin_fit($vector x) {
  $vector p = $all(-0.000194954191f);
  p = $mad(p, x, $all(0.00833201315f));
  p = $mad(p, x, $all(-0.166666523f));
  return p;
}

// cos x = 1 + x^2 P(x^2), with a relative error of 0.0026 * 2^-24.
MDH_MATH $vector $cos_fit($vector x) {
  $vector p = $all(2.44120802e-05f);
  p = $mad(p, x, $all(-0.00138871302f));
  p = $mad(p, x, $all(0.0416666418f));
  p = $mad(p, x, $all(-0.500000000f));
  return p;
}

// atan x = x + x^3 P(x^2), with a relative error of 0.31 * 2^-24.
MDH_MATH $vector $atan_fit($vector x) {
  $vector p = $all(0.00291941362f);
  p = $mad(p, x, $all(-0.0163631737f));
  p = $mad(p, x, $all(0.0432047211f));
  p = $mad(p, x, $all(-0.0755166039f));
  p = $mad(p, x, $all(0.106657691f));
  p = $mad(p, x, $all(-0.142110020f));
  p = $mad(p, x, $all(0.199937671f));
  p = $mad(p, x, $all(-0.333331525f));
  return p;
}

// erf x = 1 - 2^(x P(x)), with a relative error of 0.63 * 2^-24.
MDH_MATH $vector $erf_fit($vector x) {
  $vector p = $all(-5.97039143e-05f);
  p = $mad(p, x, $all(0.000557060295f));
  p = $mad(p, x, $all(-0.00182752940f));
  p = $mad(p, x, $all(-0.000265744602f));
  p = $mad(p, x, $all(0.0278524924f));
  p = $mad(p, x, $all(-0.148321614f));
  p = $mad(p, x, $all(-0.918444693f));
  p = $mad(p, x, $all(-1.62790704f));
  return p;
}

// erfc x = e^(-x^2) P((x - centre) / (x + centre)) / (x + centre), with a relative error of 1.1 * 2^-24.
MDH_MATH $vector $erfc_fit($vector x) {
  $vector p = $all(-0.000466838537f);
  p = $mad(p, x, $all(-0.000761069241f));
  p = $mad(p, x, $all(0.00298448582f));
  p = $mad(p, x, $all(0.00644412218f));
  p = $mad(p, x, $all(-0.0214856546f));
  p = $mad(p, x, $all(-0.0364375263f));
  p = $mad(p, x, $all(0.279469997f));
  p = $mad(p, x, $all(-0.687160730f));
  p = $mad(p, x, $all(1.02158272f));
  return p;
}

// Row by row, the coefficients of erf(k * step + x), highest first.
#if MDH_MATH_BYTES == 64
MDH_MATH_TABLE $vector $erf_table[][2] = {
  {{0.0216308497f, 0.0672909170f, 0.125969753f, 0.162335813f, 0.185496688f, 0.178142384f, 0.158168852f, 0.119808197f,
    0.0661228746f, 0.0242721289f, -0.00197138404f, -0.0320278667f, -0.0364781730f, -0.0452526696f, -0.0406087525f,
    -0.0566579849f}, {-0.0237080082f, -0.0201488920f, -0.0100189466f, -0.0275219921f, -0.0231993981f, -0.0169053450f,
    0.00143266097f, -0.00581300259f, -0.0129526462f, 0.000644418236f, 0.00558783859f, 0.0140773142f, 0.0145242643f,
    -3.14404388e-05f, -1.39737931e-05f, 0.00000000f}},
  {{-0.377357632f, -0.358224005f, -0.308787614f, -0.234729335f, -0.146473646f, -0.0557603911f, 0.0266437531f,
    0.0927285776f, 0.138164341f, 0.162313610f, 0.167388812f, 0.157861620f, 0.138710469f, 0.114835165f, 0.0901704133f,
    0.0675202906f}, {0.0482482389f, 0.0330632217f, 0.0217452534f, 0.0137472497f, 0.00836225878f, 0.00491425116f,
    0.00276584830f, 0.00150591845f, 0.000791070168f, 0.000401164347f, 0.000196416077f, 9.29075759e-05f, 4.24582649e-05f,
    1.88678023e-05f, 8.05968921e-06f, 0.00000000f}},
  {{2.19165777e-05f, -0.138856038f, -0.264999986f, -0.367614150f, -0.439403296f, -0.477195799f, -0.482232124f,
    -0.459185988f, -0.415091902f, -0.358039528f, -0.295670480f, -0.234236598f, -0.178428203f, -0.130784854f,
    -0.0923861861f, -0.0628417358f}, {-0.0413775183f, -0.0262499787f, -0.0161069781f, -0.00945822708f, -0.00538807735f,
    -0.00296832807f, -0.00163094373f, -0.000818860019f, -0.000371128350f, -0.000207142613f, -0.000117854128f,
    -9.86029117e-05f, -7.59090399e-05f, -8.03221337e-06f, -3.30512830e-06f, 0.00000000f}},
  {{1.12837911f, 1.11088479f, 1.06001377f, 0.980352759f, 0.878782630f, 0.763499558f, 0.642931104f, 0.524745107f,
    0.415107459f, 0.318273813f, 0.236521170f, 0.170359716f, 0.118930310f, 0.0804722607f, 0.0527749956f, 0.0335457176f},
    {0.0206669867f, 0.0123408204f, 0.00714231934f, 0.00400647754f, 0.00217828411f, 0.00114784576f, 0.000586277223f,
    0.000290228287f, 0.000139253054f, 6.47586858e-05f, 2.91890265e-05f, 1.27517415e-05f, 5.39942721e-06f,
    2.21573032e-06f, 8.81344022e-07f, 0.00000000f}},
  {{0.00000000f, 0.140316203f, 0.276326388f, 0.404116899f, 0.520499885f, 0.623240888f, 0.711155653f, 0.784075081f,
    0.842700779f, 0.888388216f, 0.922900140f, 0.948170066f, 0.966105163f, 0.978443742f, 0.986671686f, 0.991990030f},
    {0.995322287f, 0.997345984f, 0.998537302f, 0.999217033f, 0.999593019f, 0.999794602f, 0.999899387f, 0.999952137f,
    0.999977887f, 0.999990106f, 0.999995708f, 0.999998212f, 0.999999285f, 0.999999702f, 0.999999881f, 1.00000000f}},
};
#endif
