"""The works that a report may cite, by the words that cite them."""

from collections.abc import Sequence

from panelplan.report.document import Block, Heading, Paragraph

WORKS = {
    "Ambroise and McLachlan 2002": "Ambroise C, McLachlan GJ. Selection bias in gene extraction on "
    "the basis of microarray gene-expression data. Proc Natl Acad Sci USA 2002;99(10):6562-6566.",
    "Buderer 1996": "Buderer NMF. Statistical methodology: I. Incorporating the prevalence of "
    "disease into the sample size calculation for sensitivity and specificity. Acad Emerg Med "
    "1996;3(9):895-900.",
    "Clopper and Pearson 1934": "Clopper CJ, Pearson ES. The use of confidence or fiducial limits "
    "illustrated in the case of the binomial. Biometrika 1934;26(4):404-413.",
    "Collins et al. 2024": "Collins GS, Moons KGM, Dhiman P, et al. TRIPOD+AI statement: updated "
    "guidance for reporting clinical prediction models that use regression or machine learning "
    "methods. BMJ 2024;385:e078378.",
    "Cortes and Vapnik 1995": "Cortes C, Vapnik V. Support-vector networks. Mach Learn "
    "1995;20(3):273-297.",
    "Dobbin and Simon 2007": "Dobbin KK, Simon RM. Sample size planning for developing classifiers "
    "using high-dimensional DNA microarray data. Biostatistics 2007;8(1):101-117.",
    "Jaeger et al. 2005": "Jaeger J, Weichenhan D, Ivandic B, Spang R. Early diagnostic marker "
    "panel determination for microarray based clinical studies. Stat Appl Genet Mol Biol "
    "2005;4:Article 9.",
    "Ji et al. 2005": "Ji Y, Tsui KW, Kim K. A novel means of using gene clusters in a two-step "
    "empirical Bayes method for predicting classes of samples. Bioinformatics "
    "2005;21(7):1055-1061.",
    "O'Hagan et al. 2005": "O'Hagan A, Stevens JW, Campbell MJ. Assurance in clinical trial "
    "design. Pharm Stat 2005;4(3):187-201.",
    "Ojala and Garriga 2010": "Ojala M, Garriga GC. Permutation tests for studying classifier "
    "performance. J Mach Learn Res 2010;11:1833-1863.",
    "Riley et al. 2020": "Riley RD, Ensor J, Snell KIE, et al. Calculating the sample size "
    "required for developing a clinical prediction model. BMJ 2020;368:m441.",
    "Spiegelhalter et al. 1986": "Spiegelhalter DJ, Freedman LS, Blackburn PR. Monitoring clinical "
    "trials: conditional or predictive power? Control Clin Trials 1986;7(1):8-17.",
    "Tusher et al. 2001": "Tusher VG, Tibshirani R, Chu G. Significance analysis of microarrays "
    "applied to the ionizing radiation response. Proc Natl Acad Sci USA 2001;98(9):5116-5121.",
    "Vickers and Elkin 2006": "Vickers AJ, Elkin EB. Decision curve analysis: a novel method for "
    "evaluating prediction models. Med Decis Making 2006;26(6):565-574.",
    "Wilson 1927": "Wilson EB. Probable inference, the law of succession, and statistical "
    "inference. J Am Stat Assoc 1927;22(158):209-212.",
}


def reference_section(blocks: Sequence[Block]) -> list[Block]:
    """Only the works that `blocks` cite."""
    text = " ".join(getattr(block, "text", getattr(block, "caption", "")) for block in blocks)
    cited = [Paragraph(work, "reference") for words, work in WORKS.items() if words in text]
    return [Heading("References"), *cited]
